# From the repository's root:
#   docker build -f deploy/Dockerfile -t fovea .
#   docker build -f deploy/Dockerfile -t fovea-cluster --target cluster .

FROM debian:12-slim AS build
WORKDIR /source
COPY . .
ARG FOVEA_OPENVINO=OFF
RUN ./dev package

FROM build AS wheels
ARG FOVEA_OPENVINO=OFF
RUN SKBUILD_CMAKE_DEFINE=FOVEA_OPENVINO=$FOVEA_OPENVINO pip wheel --wheel-dir /wheels ".[cluster]"

FROM debian:12-slim AS runtime
RUN --mount=from=build,source=/source/build/deb,target=/packages \
    apt-get update \
    && apt-get install -y --no-install-recommends /packages/fovea_*.deb \
    && rm -rf /var/lib/apt/lists/* \
    && useradd --uid 1000 --create-home fovea \
    && install -d -m 1777 /data /cache
# Weights are downloaded on first use; a volume on /cache keeps them, and running counts.
ENV XDG_CACHE_HOME=/cache XDG_STATE_HOME=/cache/state
WORKDIR /data

# The wheel brings its own copy of Fovea, and the package above the libraries that it needs.
FROM runtime AS cluster
RUN --mount=from=wheels,source=/wheels,target=/wheels \
    apt-get update \
    && apt-get install -y --no-install-recommends python3-venv \
    && rm -rf /var/lib/apt/lists/* \
    && python3 -m venv /opt/fovea \
    && /opt/fovea/bin/pip install --no-index --find-links /wheels "fovea[cluster]"
ENV PATH=/opt/fovea/bin:$PATH RAY_USAGE_STATS_ENABLED=0
# By default, a head waits a minute for a silent node.
ENV RAY_health_check_period_ms=1000 RAY_health_check_timeout_ms=2000
USER fovea
CMD ["fovea-cluster", "--help"]

FROM runtime
USER fovea
ENTRYPOINT ["fovea"]
CMD ["--help"]

# From the repository's root:
#   docker build -f deploy/Dockerfile -t fovea .
#   docker build -f deploy/Dockerfile -t fovea-cluster --target cluster .
#   docker build -f deploy/Dockerfile -t fovea-cuda --target cuda .

FROM debian:12-slim AS build
WORKDIR /source
COPY . .
ARG FOVEA_OPENVINO=OFF
RUN ./dev package

# A build sees no driver, so it is told.
FROM build AS build-cuda
ARG FOVEA_OPENVINO=OFF
RUN FOVEA_CUDA=FULL ./dev package

FROM build AS wheels
ARG FOVEA_OPENVINO=OFF
RUN SKBUILD_CMAKE_DEFINE=FOVEA_OPENVINO=$FOVEA_OPENVINO pip wheel --wheel-dir /wheels ".[cluster]"

FROM debian:12-slim AS base
RUN useradd --uid 1000 --create-home fovea && install -d -m 1777 /data /cache
# /cache keeps the weights, which are downloaded on first use. Its state/ keeps a server's history
# and cameras, running counts, and webhooks that have yet to go out.
ENV XDG_CACHE_HOME=/cache XDG_STATE_HOME=/cache/state
VOLUME /cache
WORKDIR /data

FROM base AS runtime
RUN --mount=from=build,source=/source/build/deb,target=/packages \
    apt-get update \
    && apt-get install -y --no-install-recommends /packages/fovea*.deb \
    && rm -rf /var/lib/apt/lists/*

FROM base AS cuda
RUN --mount=from=build-cuda,source=/source/build/deb,target=/packages \
    apt-get update \
    && apt-get install -y --no-install-recommends /packages/fovea*.deb \
    && rm -rf /var/lib/apt/lists/*
# For NVIDIA's container toolkit, which lends NVDEC's and NVENC's libraries only with `video`.
ENV NVIDIA_VISIBLE_DEVICES=all NVIDIA_DRIVER_CAPABILITIES=compute,video,utility
USER fovea
ENTRYPOINT ["fovea"]
CMD ["--help"]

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

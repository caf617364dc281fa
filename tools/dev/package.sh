# shellcheck shell=bash
# For ./dev: the Debian package.

# Prints the package's path.
package() {
    need_packages dpkg-dev file
    build deb installable
    say "Packing"
    rm -f build/deb/fovea_*.deb
    (cd build/deb && cpack >&2)
    printf '%s\n' build/deb/fovea_*.deb
}

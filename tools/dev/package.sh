# shellcheck shell=bash
# For ./dev: the Debian packages.

# Prints their paths.
package() {
    need_packages dpkg-dev file
    build deb installable
    say "Packing"
    rm -f build/deb/fovea*.deb
    (cd build/deb && cpack >&2)
    [[ ! -f build/deb/CPackCuda.cmake ]] || (cd build/deb && cpack --config CPackCuda.cmake >&2)
    rm -rf build/deb/_CPack_Packages
    printf '%s\n' build/deb/fovea*.deb
}

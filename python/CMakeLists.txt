# Only for a wheel. The package is plain Python over libfovea, and pyproject.toml puts an install
# prefix inside it.

# A wheel holds no links, so the library's one file has the name that the loader asks for.
set_property(TARGET fovea PROPERTY VERSION)

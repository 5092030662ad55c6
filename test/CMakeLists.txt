add_subdirectory(FakeCuda)
add_subdirectory(Plugin)
configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)

find_library(RE2_LIBRARY re2 REQUIRED)
# Objects rather than an archive: nothing refers to a record, so a linker would drop them all.
graphd_folder(graphd_ops OBJECT USES graphd_graph PRIVATE graphd_checkpoint ${RE2_LIBRARY})

graphd_folder(graphd_graph USES graphd_kernels absl::flat_hash_map absl::strings)

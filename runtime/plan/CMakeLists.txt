graphd_folder(graphd_plan USES graphd_device absl::flat_hash_set)

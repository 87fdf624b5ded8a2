graphd_folder(graphd_session USES graphd_exec absl::cleanup)

graphd_folder(graphd_device USES graphd_graph)

graphd_folder(graphd_wire USES graphd_proto graphd_core PRIVATE Eigen3::Eigen)

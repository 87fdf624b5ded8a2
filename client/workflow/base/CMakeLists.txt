find_package(OpenSSL REQUIRED)
graphd_folder(workflow_base USES graphd_core absl::strings PRIVATE OpenSSL::Crypto)

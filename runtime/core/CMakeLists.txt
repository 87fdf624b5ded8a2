graphd_folder(graphd_core USES absl::inlined_vector absl::function_ref fmt::fmt Threads::Threads)
target_compile_features(graphd_core PUBLIC cxx_std_20)

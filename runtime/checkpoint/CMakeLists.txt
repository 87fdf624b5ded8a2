# LevelDB's own CMake package would also ask for Snappy's headers.
find_library(LEVELDB_LIBRARY leveldb REQUIRED)
find_library(ISAL_LIBRARY isal REQUIRED)
graphd_folder(graphd_checkpoint
  USES graphd_kernels graphd_tensorflow_saved_proto
  PRIVATE ${LEVELDB_LIBRARY} ${ISAL_LIBRARY} absl::cleanup absl::strings)

// Debian's gRPC and Abseil are not instrumented, so ThreadSanitizer cannot see how they order
// threads. These stand in front of their functions, and tell it.

#include <absl/synchronization/mutex.h>
#include <dlfcn.h>
#include <grpc/grpc.h>
#include <sanitizer/tsan_interface.h>

namespace {

// The library's own version of the function that calls this.
template <class Function>
[[gnu::noinline]] Function* Original() {
  Dl_info caller;
  dladdr(__builtin_return_address(0), &caller);
  return reinterpret_cast<Function*>(dlsym(RTLD_NEXT, caller.dli_sname));
}

grpc_event Received(grpc_event event) {
  if (event.type == GRPC_OP_COMPLETE) __tsan_acquire(event.tag);
  return event;
}

}  // namespace

void absl::Mutex::Lock() {
  static const auto original = Original<void(Mutex*)>();
  original(this);
  __tsan_acquire(this);
}

void absl::Mutex::Unlock() {
  static const auto original = Original<void(Mutex*)>();
  __tsan_release(this);
  original(this);
}

// What a thread did before it began an operation comes before the event with its tag.

grpc_call_error grpc_call_start_batch(grpc_call* call, const grpc_op* ops, size_t count, void* tag,
                                      void* reserved) {
  static const auto original = Original<decltype(grpc_call_start_batch)>();
  __tsan_release(tag);
  return original(call, ops, count, tag, reserved);
}

grpc_call_error grpc_server_request_registered_call(grpc_server* server, void* method,
                                                    grpc_call** call, gpr_timespec* deadline,
                                                    grpc_metadata_array* metadata,
                                                    grpc_byte_buffer** payload,
                                                    grpc_completion_queue* of_call,
                                                    grpc_completion_queue* of_arrival, void* tag) {
  static const auto original = Original<decltype(grpc_server_request_registered_call)>();
  __tsan_release(tag);
  return original(server, method, call, deadline, metadata, payload, of_call, of_arrival, tag);
}

grpc_event grpc_completion_queue_next(grpc_completion_queue* queue, gpr_timespec deadline,
                                      void* reserved) {
  static const auto original = Original<decltype(grpc_completion_queue_next)>();
  return Received(original(queue, deadline, reserved));
}

grpc_event grpc_completion_queue_pluck(grpc_completion_queue* queue, void* tag,
                                       gpr_timespec deadline, void* reserved) {
  static const auto original = Original<decltype(grpc_completion_queue_pluck)>();
  return Received(original(queue, tag, deadline, reserved));
}

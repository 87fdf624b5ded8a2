#include "server/access/tls.h"

#include <absl/strings/ascii.h>
#include <absl/strings/match.h>
#include <grpc/grpc_security.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server_context.h>

#include <span>

namespace graphd::server {
namespace {

constexpr char kAuthorization[] = "authorization";

absl::string_view TextOf(const grpc_slice& slice) {
  return {reinterpret_cast<const char*>(GRPC_SLICE_START_PTR(slice)), GRPC_SLICE_LENGTH(slice)};
}

// Anything else in the header is a token that nobody has.
std::string TokenIn(absl::string_view authorization) {
  constexpr absl::string_view kScheme = "Bearer ";
  if (!absl::StartsWithIgnoreCase(authorization, kScheme)) return "";
  return std::string(absl::StripAsciiWhitespace(authorization.substr(kScheme.size())));
}

std::string CertificatesIn(const grpc_auth_context* connection) {
  std::string chain;
  for (const char* name :
       {GRPC_X509_PEM_CERT_PROPERTY_NAME, GRPC_X509_PEM_CERT_CHAIN_PROPERTY_NAME}) {
    auto properties = grpc_auth_context_find_properties_by_name(connection, name);
    if (const grpc_auth_property* found = grpc_auth_property_iterator_next(&properties)) {
      chain.append(found->value, found->value_length);
    }
  }
  return chain;
}

// On gRPC's C interface, because that of C++ can change certificates only by polling their files.
class Tls final : public grpc::ServerCredentials {
 public:
  Tls(const Access& access, std::function<void(const Error&)> on_refusal)
      : access_(access), on_refusal_(std::move(on_refusal)) {}

  void SetAuthMetadataProcessor(const std::shared_ptr<grpc::AuthMetadataProcessor>&) override {
    Fail(kInternal, "these credentials have a processor of their own");
  }

 private:
  // Access verifies a certificate at each call, so that it can say what is wrong with it, and so
  // that a new authority also applies to old connections.
  int AddPortToServer(const std::string& address, grpc_server* server) override {
    grpc_server_credentials* credentials = grpc_ssl_server_credentials_create_with_options(
        grpc_ssl_server_credentials_create_options_using_config_fetcher(
            GRPC_SSL_REQUEST_CLIENT_CERTIFICATE_BUT_DONT_VERIFY, FetchHandshake, this));
    grpc_server_credentials_set_auth_metadata_processor(credentials, {CheckCall, nullptr, this});
    const int port = grpc_server_add_http2_port(server, address.c_str(), credentials);
    grpc_server_credentials_release(credentials);
    return port;
  }

  static grpc_ssl_certificate_config_reload_status FetchHandshake(
      void* self, grpc_ssl_server_certificate_config** config) {
    Tls& tls = *static_cast<Tls*>(self);
    const std::lock_guard lock(tls.mutex_);
    Access::Handshake current = tls.access_.handshake();
    if (current == tls.served_) return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_UNCHANGED;
    tls.served_ = std::move(current);
    const grpc_ssl_pem_key_cert_pair pair{tls.served_.key.c_str(), tls.served_.chain.c_str()};
    *config = grpc_ssl_server_certificate_config_create(tls.served_.authorities.c_str(), &pair, 1);
    return GRPC_SSL_CERTIFICATE_CONFIG_RELOAD_NEW;
  }

  static void CheckCall(void* self, grpc_auth_context* connection, const grpc_metadata* headers,
                        size_t count, grpc_process_auth_metadata_done_cb done, void* call) {
    const Tls& tls = *static_cast<const Tls*>(self);
    try {
      tls.Check(connection, {headers, count});
    } catch (const std::exception&) {
      const Error error = Error::Current();
      tls.on_refusal_(error);
      return done(call, nullptr, 0, nullptr, 0, static_cast<grpc_status_code>(error.code()),
                  error.what());
    }
    done(call, nullptr, 0, nullptr, 0, GRPC_STATUS_OK, nullptr);
  }

  void Check(const grpc_auth_context* connection, std::span<const grpc_metadata> headers) const {
    Credential credential{.certificates = CertificatesIn(connection)};
    for (const grpc_metadata& header : headers) {
      const absl::string_view key = TextOf(header.key);
      const absl::string_view value = TextOf(header.value);
      if (key == ":path" && absl::StartsWith(value, "/grpc.health.v1.Health/")) return;
      if (key == kAuthorization && !credential.token) credential.token = TokenIn(value);
    }
    access_.Identify(credential);
  }

  const Access& access_;
  const std::function<void(const Error&)> on_refusal_;
  std::mutex mutex_;
  Access::Handshake served_;
};

}  // namespace

std::shared_ptr<grpc::ServerCredentials> GuardedTls(const Access& access,
                                                    std::function<void(const Error&)> on_refusal) {
  return std::make_shared<Tls>(access, std::move(on_refusal));
}

Credential CredentialOf(grpc::ServerContext& context) {
  grpc_auth_context* connection = grpc_call_auth_context(context.c_call());
  Credential credential{.certificates = CertificatesIn(connection)};
  grpc_auth_context_release(connection);
  const auto [first, end] = context.client_metadata().equal_range(kAuthorization);
  if (first != end) credential.token = TokenIn({first->second.data(), first->second.size()});
  return credential;
}

}  // namespace graphd::server

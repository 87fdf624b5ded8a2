#include "client/cli/credentials/certificates.h"

#include <absl/strings/ascii.h>
#include <absl/strings/escaping.h>
#include <absl/strings/str_join.h>
#include <absl/strings/strip.h>
#include <arpa/inet.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/rand.h>
#include <openssl/x509v3.h>

#include <algorithm>
#include <optional>

#include "client/workflow/base/files.h"
#include "runtime/core/error.h"

namespace graphd::cli {
namespace {

namespace fs = std::filesystem;
using Role = Identity::Role;

constexpr int kDaysValid = 3650;

void Check(bool succeeded) {
  if (!succeeded) Fail(kInternal, "OpenSSL failed: {}", ERR_error_string(ERR_get_error(), nullptr));
}

template <class T>
std::shared_ptr<T> Own(T* object, void (*free)(T*)) {
  Check(object != nullptr);
  return {object, free};
}

template <class T>
std::shared_ptr<T> ReadPem(const fs::path& path, T* (*read)(BIO*, T**, pem_password_cb*, void*),
                           void (*free)(T*)) {
  const std::string text = workflow::ReadText(path);
  T* object =
      read(Own(BIO_new_mem_buf(text.c_str(), -1), BIO_free_all).get(), nullptr, nullptr, nullptr);
  Require(object != nullptr, kBadFile, "{} is damaged, or not in PEM form", path.string());
  return {object, free};
}

std::string AsPem(auto write) {
  const auto memory = Own(BIO_new(BIO_s_mem()), BIO_free_all);
  Check(write(memory.get()) == 1);
  char* text = nullptr;
  const size_t size = BIO_get_mem_data(memory.get(), &text);
  return {text, size};
}

std::shared_ptr<EVP_PKEY> KeyAt(const fs::path& path) {
  if (fs::exists(path)) return ReadPem(path, PEM_read_bio_PrivateKey, EVP_PKEY_free);
  const auto key = Own(EVP_PKEY_Q_keygen(nullptr, nullptr, "EC", "P-256"), EVP_PKEY_free);
  workflow::WriteFile(path, AsPem([&](BIO* out) {
                        return PEM_write_bio_PrivateKey(out, key.get(), nullptr, nullptr, 0,
                                                        nullptr, nullptr);
                      }));
  return key;
}

std::string FormatAddress(int family, const void* bytes) {
  char text[INET6_ADDRSTRLEN];
  return inet_ntop(family, bytes, text, sizeof text);
}

std::optional<std::string> AsAddress(const std::string& host) {
  for (const int family : {AF_INET, AF_INET6}) {
    if (in6_addr bytes; inet_pton(family, host.c_str(), &bytes) == 1) {
      return FormatAddress(family, &bytes);
    }
  }
  return std::nullopt;
}

void AddExtensions(X509* certificate, X509* issuer, Role role, const std::set<std::string>& hosts) {
  X509V3_CTX context{};
  X509V3_set_ctx(&context, issuer, certificate, nullptr, nullptr, 0);
  const auto add = [&](int kind, const std::string& value) {
    const auto extension =
        Own(X509V3_EXT_nconf_nid(nullptr, &context, kind, value.c_str()), X509_EXTENSION_free);
    Check(X509_add_ext(certificate, extension.get(), -1) == 1);
  };
  add(NID_subject_key_identifier, "hash");
  if (role == Role::kAuthority) {
    add(NID_basic_constraints, "critical,CA:TRUE,pathlen:0");
    return add(NID_key_usage, "critical,keyCertSign,cRLSign");
  }
  add(NID_authority_key_identifier, "keyid");
  add(NID_basic_constraints, "critical,CA:FALSE");
  add(NID_key_usage, "critical,digitalSignature");
  add(NID_ext_key_usage, role == Role::kDaemon ? "serverAuth,clientAuth" : "clientAuth");
  if (hosts.empty()) return;
  add(NID_subject_alt_name, absl::StrJoin(hosts, ",", [](std::string* out, const auto& host) {
        *out += (AsAddress(host) ? "IP:" : "DNS:") + CanonicalHost(host);
      }));
}

}  // namespace

Identity Identity::Read(const fs::path& folder) {
  Identity identity;
  identity.certificate_ = ReadPem(folder / "cert.pem", PEM_read_bio_X509, X509_free);
  identity.key_ = ReadPem(folder / "key.pem", PEM_read_bio_PrivateKey, EVP_PKEY_free);
  Require(X509_check_private_key(identity.certificate_.get(), identity.key_.get()) == 1, kBadFile,
          "{} is not the key of cert.pem", (folder / "key.pem").string());
  return identity;
}

Identity Identity::Issue(const fs::path& folder, Role role, const std::string& name,
                         const Identity* issuer, const std::set<std::string>& hosts) {
  Identity identity;
  identity.key_ = KeyAt(folder / "key.pem");
  identity.certificate_ = Own(X509_new(), X509_free);
  if (issuer == nullptr) issuer = &identity;
  X509* certificate = identity.certificate_.get();
  const auto serial = Own(BN_new(), BN_free);
  Check(X509_set_version(certificate, X509_VERSION_3) == 1 &&
        BN_rand(serial.get(), 127, BN_RAND_TOP_ONE, BN_RAND_BOTTOM_ANY) == 1 &&
        BN_to_ASN1_INTEGER(serial.get(), X509_get_serialNumber(certificate)) != nullptr &&
        // Since yesterday, for machines whose clocks are behind.
        X509_time_adj_ex(X509_getm_notBefore(certificate), -1, 0, nullptr) != nullptr &&
        X509_time_adj_ex(X509_getm_notAfter(certificate), kDaysValid, 0, nullptr) != nullptr &&
        X509_NAME_add_entry_by_txt(X509_get_subject_name(certificate), "CN", MBSTRING_ASC,
                                   reinterpret_cast<const unsigned char*>(name.c_str()), -1, -1,
                                   0) == 1 &&
        X509_set_issuer_name(certificate, X509_get_subject_name(issuer->certificate_.get())) == 1 &&
        X509_set_pubkey(certificate, identity.key_.get()) == 1);
  AddExtensions(certificate, issuer->certificate_.get(), role, hosts);
  Check(X509_sign(certificate, issuer->key_.get(), EVP_sha256()) > 0);
  workflow::WriteFile(folder / "cert.pem", identity.certificate());
  return identity;
}

std::string Identity::certificate() const {
  return AsPem([&](BIO* out) { return PEM_write_bio_X509(out, certificate_.get()); });
}

std::set<std::string> Identity::hosts() const {
  const std::shared_ptr<GENERAL_NAMES> names(
      static_cast<GENERAL_NAMES*>(
          X509_get_ext_d2i(certificate_.get(), NID_subject_alt_name, nullptr, nullptr)),
      GENERAL_NAMES_free);
  std::set<std::string> hosts;
  for (int i = 0; i < sk_GENERAL_NAME_num(names.get()); ++i) {
    const GENERAL_NAME& name = *sk_GENERAL_NAME_value(names.get(), i);
    if (name.type == GEN_DNS) {
      hosts.emplace(reinterpret_cast<const char*>(name.d.dNSName->data), name.d.dNSName->length);
    } else if (name.type == GEN_IPADD && (name.d.ip->length == 4 || name.d.ip->length == 16)) {
      hosts.insert(FormatAddress(name.d.ip->length == 4 ? AF_INET : AF_INET6, name.d.ip->data));
    }
  }
  return hosts;
}

std::string CanonicalHost(const std::string& host) {
  const std::string bare(absl::StripSuffix(absl::StripPrefix(host, "["), "]"));
  if (const auto address = AsAddress(bare)) return *address;
  const absl::string_view name = absl::StripPrefix(host, "*.");
  const auto is_plain = [](char c) {
    return absl::ascii_isalnum(c) || c == '.' || c == '-' || c == '_';
  };
  Require(!name.empty() && name.size() <= 253 && std::ranges::all_of(name, is_plain), kBadRequest,
          "--host takes a DNS name or an IP address, without a port; got '{}'", host);
  return absl::AsciiStrToLower(host);
}

std::string NewToken() {
  std::string bytes(24, '\0');
  Check(RAND_priv_bytes(reinterpret_cast<unsigned char*>(bytes.data()), std::ssize(bytes)) == 1);
  return absl::BytesToHexString(bytes);
}

}  // namespace graphd::cli

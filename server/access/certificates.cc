#include "server/access/certificates.h"

#include <absl/cleanup/cleanup.h>
#include <openssl/err.h>
#include <openssl/pem.h>
#include <openssl/x509v3.h>

namespace graphd::server {
namespace {

// How long a certificate that has expired may still be taken.
constexpr std::chrono::minutes kVerdictLifetime{1};

template <class T>
std::unique_ptr<T, void (*)(T*)> Own(T* object, void (*free)(T*)) {
  return {object, free};
}

auto ReaderOf(const std::string& text) {
  return Own(BIO_new_mem_buf(text.data(), static_cast<int>(text.size())), BIO_free_all);
}

// OpenSSL would otherwise ask on the terminal.
int NoPassword(char*, int, int, void*) { return -1; }

// gRPC takes what is left in the thread's queue of errors for a failure of its own.
auto ClearErrorsOnExit() { return absl::MakeCleanup(&ERR_clear_error); }

auto ReadCertificates(const std::string& text) {
  auto all = Own(
      sk_X509_new_null(), +[](STACK_OF(X509) * stack) { sk_X509_pop_free(stack, X509_free); });
  const auto reader = ReaderOf(text);
  while (X509* one = PEM_read_bio_X509(reader.get(), nullptr, NoPassword, nullptr)) {
    sk_X509_push(all.get(), one);
  }
  return all;
}

std::string CommonName(const X509* certificate) {
  const X509_NAME* subject = X509_get_subject_name(certificate);
  const int index = X509_NAME_get_index_by_NID(subject, NID_commonName, -1);
  Require(index >= 0 && X509_NAME_get_index_by_NID(subject, NID_commonName, index) < 0,
          kBadCredentials, "the client certificate needs exactly one common name");
  const ASN1_STRING* name = X509_NAME_ENTRY_get_data(X509_NAME_get_entry(subject, index));
  return std::string(reinterpret_cast<const char*>(ASN1_STRING_get0_data(name)),
                     ASN1_STRING_length(name));
}

}  // namespace

void CheckKeyPair(const std::string& chain, const std::string& key) {
  const auto clear = ClearErrorsOnExit();
  const auto certificates = ReadCertificates(chain);
  const X509* certificate = sk_X509_value(certificates.get(), 0);
  Require(certificate != nullptr, kBadFile, "cert.pem holds no certificate");
  const auto private_key = Own(
      PEM_read_bio_PrivateKey(ReaderOf(key).get(), nullptr, NoPassword, nullptr), EVP_PKEY_free);
  Require(private_key != nullptr, kBadFile, "key.pem holds no key, or one with a password");
  Require(X509_check_private_key(certificate, private_key.get()) == 1, kBadFile,
          "key.pem is not the key of cert.pem");
  Require(X509_cmp_current_time(X509_get0_notAfter(certificate)) > 0, kBadFile,
          "cert.pem has expired");
}

Authority::Authority(const std::string& text) : store_(X509_STORE_new(), X509_STORE_free) {
  const auto clear = ClearErrorsOnExit();
  const auto entries = Own(
      PEM_X509_INFO_read_bio(ReaderOf(text).get(), nullptr, NoPassword, nullptr),
      +[](STACK_OF(X509_INFO) * stack) { sk_X509_INFO_pop_free(stack, X509_INFO_free); });
  int certificates = 0;
  for (int i = 0; i < sk_X509_INFO_num(entries.get()); ++i) {
    const X509_INFO& entry = *sk_X509_INFO_value(entries.get(), i);
    if (entry.x509 != nullptr) certificates += X509_STORE_add_cert(store_.get(), entry.x509);
    if (entry.crl == nullptr) continue;
    X509_STORE_add_crl(store_.get(), entry.crl);
    X509_STORE_set_flags(store_.get(), X509_V_FLAG_CRL_CHECK);
  }
  Require(certificates > 0, kBadFile, "ca.pem holds no certificate, or a damaged one");
}

std::string Authority::Verify(const std::string& chain) const {
  std::unique_lock lock(mutex_);
  if (const Clock::time_point now = Clock::now(); now > forget_at_) {
    verified_.clear();
    forget_at_ = now + kVerdictLifetime;
  }
  if (const auto known = verified_.find(chain); known != verified_.end()) return known->second;
  lock.unlock();
  std::string name = VerifyAnew(chain);
  lock.lock();
  return verified_[chain] = std::move(name);
}

std::string Authority::VerifyAnew(const std::string& chain) const {
  const auto clear = ClearErrorsOnExit();
  const auto certificates = ReadCertificates(chain);
  X509* certificate = sk_X509_value(certificates.get(), 0);
  const auto check = Own(X509_STORE_CTX_new(), X509_STORE_CTX_free);
  Require(certificate != nullptr && check != nullptr &&
              X509_STORE_CTX_init(check.get(), store_.get(), certificate, certificates.get()) == 1,
          kBadCredentials, "the client certificate cannot be read");
  X509_STORE_CTX_set_purpose(check.get(), X509_PURPOSE_SSL_CLIENT);
  if (X509_verify_cert(check.get()) != 1) {
    Fail(kBadCredentials, "the client certificate is refused: {}",
         X509_verify_cert_error_string(X509_STORE_CTX_get_error(check.get())));
  }
  return CommonName(certificate);
}

}  // namespace graphd::server

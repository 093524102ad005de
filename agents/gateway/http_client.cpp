#include "agents/gateway/http_client.hpp"

#include <curl/curl.h>
#include <unistd.h>

#include <array>
#include <exception>

#include "base/error.hpp"
#include "base/files.hpp"
#include "base/text.hpp"

namespace opsmith::agents {
namespace {

struct Progress {
  const Post& post;
  CURL* curl;
  Headers headers;
  bool head_delivered = false;
  std::exception_ptr failure;

  void read_header_line(std::string_view line) {
    if (const size_t colon = line.find(':'); colon != std::string_view::npos) {
      headers[base::lower_case(std::string(line.substr(0, colon)))] = base::trim(line.substr(colon + 1));
    }
    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    const bool ends_final_head = base::trim(line).empty() && status >= 200;
    if (ends_final_head && !std::exchange(head_delivered, true)) post.on_head(static_cast<int>(status), headers);
  }

  void read_body(std::string_view bytes) {
    if (!bytes.empty()) post.on_data(bytes);
  }
};

template <void (Progress::*kRead)(std::string_view)>
size_t on_bytes(char* bytes, size_t /*one*/, size_t size, void* context) {
  auto& transfer = *static_cast<Progress*>(context);
  try {
    (transfer.*kRead)({bytes, size});
    return size;
  } catch (...) {
    transfer.failure = std::current_exception();  // It must not unwind through C.
    return size + 1;
  }
}

int on_progress(void* context, curl_off_t, curl_off_t, curl_off_t, curl_off_t) {
  auto& transfer = *static_cast<Progress*>(context);
  try {
    if (transfer.post.on_tick && !transfer.failure) transfer.post.on_tick();
  } catch (...) {
    transfer.failure = std::current_exception();
  }
  return transfer.failure || transfer.post.stop.stop_requested() ? 1 : 0;
}

CURL* open_curl() {
  [[maybe_unused]] static const CURLcode kInitialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  return curl_easy_init();
}

bool is_local(const Post& post) {
  const std::string_view rest = std::string_view(post.url).substr(post.url.find("//") + 2);
  const std::string_view authority = rest.substr(0, rest.find('/'));
  const std::string_view host = authority.substr(0, authority.rfind(':'));
  return !post.unix_socket.empty() || host == "127.0.0.1" || host == "localhost" || authority.starts_with("[::1]");
}

// libcurl knows only where the system that built it keeps its roots, and the tarball runs on others.
std::string roots_elsewhere() {
  const char* built_in = curl_version_info(CURLVERSION_NOW)->cainfo;
  if (built_in == nullptr || ::access(built_in, F_OK) == 0) return "";
  for (const char* file : {"/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem", "/etc/ssl/cert.pem"}) {
    if (::access(file, R_OK) == 0) return file;
  }
  return "";
}

void set_route(CURL* curl, const Post& post) {
  const Route& route = post.route;
  const std::string proxy = !route.proxy.empty() ? route.proxy : is_local(post) ? "" : route.fallback_proxy;
  curl_easy_setopt(curl, CURLOPT_PROXY, proxy.c_str());
  curl_easy_setopt(curl, CURLOPT_NOPROXY, route.proxy.empty() ? route.no_proxy.c_str() : "");
  if (!route.ca_folder.empty()) curl_easy_setopt(curl, CURLOPT_CAPATH, route.ca_folder.c_str());
  if (!post.url.starts_with("https") && !proxy.starts_with("https")) return;
  if (const std::string roots = roots_elsewhere(); !roots.empty()) {
    // Together, as on Debian, where libcurl reads the system's folder of roots beside any file.
    std::string all = base::read_file(roots) + '\n' + (route.ca_file.empty() ? "" : base::read_file(route.ca_file));
    curl_blob blob{all.data(), all.size(), CURL_BLOB_COPY};
    curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB, &blob);
    curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO_BLOB, &blob);
  } else if (!route.ca_file.empty()) {
    curl_easy_setopt(curl, CURLOPT_CAINFO, route.ca_file.c_str());
    curl_easy_setopt(curl, CURLOPT_PROXY_CAINFO, route.ca_file.c_str());
  }
}

}  // namespace

HttpClient::HttpClient() : curl_(open_curl(), curl_easy_cleanup) {
  if (!curl_) throw base::Error("cannot start libcurl");
}

void HttpClient::post(const Post& post) {
  std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> lines(curl_slist_append(nullptr, "Expect:"),
                                                                    curl_slist_free_all);
  for (const auto& [name, value] : post.headers) curl_slist_append(lines.get(), (name + ": " + value).c_str());

  CURL* curl = curl_.get();
  Progress transfer{post, curl};
  std::array<char, CURL_ERROR_SIZE> reason{};
  curl_easy_reset(curl);
  curl_easy_setopt(curl, CURLOPT_URL, post.url.c_str());
  if (!post.unix_socket.empty()) curl_easy_setopt(curl, CURLOPT_UNIX_SOCKET_PATH, post.unix_socket.c_str());
  set_route(curl, post);
  curl_easy_setopt(curl, CURLOPT_HTTPHEADER, lines.get());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDS, post.body.empty() ? "" : post.body.data());
  curl_easy_setopt(curl, CURLOPT_POSTFIELDSIZE_LARGE, static_cast<curl_off_t>(post.body.size()));
  curl_easy_setopt(curl, CURLOPT_UPLOAD_BUFFERSIZE, 32768L);
  curl_easy_setopt(curl, CURLOPT_ACCEPT_ENCODING, "");
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 30L);
  curl_easy_setopt(curl, CURLOPT_TCP_KEEPALIVE, 1L);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, reason.data());
  curl_easy_setopt(curl, CURLOPT_HEADERFUNCTION, on_bytes<&Progress::read_header_line>);
  curl_easy_setopt(curl, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  curl_easy_setopt(curl, CURLOPT_HEADERDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_bytes<&Progress::read_body>);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);

  const CURLcode result = curl_easy_perform(curl);
  curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, nullptr);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 1L);
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (result == CURLE_ABORTED_BY_CALLBACK) throw base::Stopped();
  if (result != CURLE_OK) throw base::Error("{}", reason[0] != '\0' ? reason.data() : curl_easy_strerror(result));
  if (!transfer.head_delivered) throw base::Error("the response ended within its headers");
}

ShortAnswer post_and_wait(Post post, std::chrono::seconds timeout) {
  const auto deadline = std::chrono::steady_clock::now() + timeout;
  ShortAnswer answer;
  post.on_head = [&](int status, const Headers& headers) { answer = {status, headers}; };
  post.on_data = [&](std::string_view bytes) {
    if (answer.body.append(bytes).size() > base::kMiB) throw base::Error("the answer is over 1 MiB");
  };
  post.on_tick = [&] {
    if (std::chrono::steady_clock::now() > deadline) throw base::Error("no whole answer came in {} s", timeout.count());
  };
  HttpClient().post(post);
  return answer;
}

}  // namespace opsmith::agents

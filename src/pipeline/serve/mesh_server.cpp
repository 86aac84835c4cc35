#include <csignal>
#include <random>
#include <regex>
#include <semaphore>
#include <vrecon/core/error.hpp>

#include "io/page/playback.hpp"
#include "pipeline/serve/deadline_server.hpp"
#include "pipeline/serve/latest_frame.hpp"

namespace vrecon {
namespace {

constexpr int kMostViewers = 8;

/// Each connection has a thread. Those beyond the viewers' serve the page, and any more connections are dropped.
constexpr std::size_t kMostConnections = 2 * std::size_t{kMostViewers}, kMostWaitingConnections = 32;

constexpr double kMostBytesASecond = 30e6 / 8;  ///< For each viewer.

bool is_loopback(std::string_view name) {
  return name == "127.0.0.1" || name == "localhost" || name == "::1" || name == "[::1]";
}

std::string_view host_name(std::string_view header) {
  return header.ends_with(']') ? header : header.substr(0, header.rfind(':'));
}

std::string random_token() {
  std::random_device source;
  return fmt::format("{:08x}{:08x}{:08x}{:08x}", source(), source(), source(), source());
}

/// Compares in a time that does not tell how much of a guess was right.
bool is_token(std::string_view given, std::string_view token) {
  if (given.size() != token.size()) return false;
  unsigned difference = 0;
  for (std::size_t i = 0; i < token.size(); ++i) difference |= unsigned(given[i] ^ token[i]);
  return difference == 0;
}

/// Returns the address under which browsers reach a server that listens on `host`.
std::string url_of(std::string host, int port, const std::string& token) {
  if (host == "0.0.0.0" || host == "::") {
    std::array<char, HOST_NAME_MAX + 1> name{};
    gethostname(name.data(), HOST_NAME_MAX);
    host = name.data();
  }
  if (host.find(':') != std::string::npos) host = "[" + host + "]";
  return fmt::format("http://{}:{}/{}{}", host, port, token.empty() ? "" : "?token=", token);
}

/// A proxy's address, in the two parts that a browser makes of it.
struct ProxyAddress {
  std::string origin;  ///< In lower case and without a default port, as in the header Origin.
  std::string folder;  ///< Begins and ends with a slash.

  explicit ProxyAddress(const std::string& url) {
    constexpr std::size_t kLongestUrl = 2000;
    const std::regex form(R"((https?://(?:[\w.-]+|\[[0-9a-f:]+\])(?::\d+)?)((?:/[\w.~%-]+)*)/?)", std::regex::icase);
    std::smatch parts;
    if (url.size() > kLongestUrl || !std::regex_match(url, parts, form))
      throw Error("the proxy is \"{}\"; expected an address such as https://example.org/live/", url);
    origin = httplib::detail::case_ignore::to_lower(parts[1].str());
    if (origin.ends_with(origin.starts_with("https") ? ":443" : ":80")) origin.erase(origin.rfind(':'));
    folder = parts[2].str() + "/";
  }
};

/// cpp-httplib's constructor has the whole process ignore SIGPIPE, which this server does not need.
std::unique_ptr<DeadlineServer> make_server_keeping_sigpipe() {
  struct sigaction before{};
  sigaction(SIGPIPE, nullptr, &before);
  auto server = std::make_unique<DeadlineServer>();
  sigaction(SIGPIPE, &before, nullptr);
  return server;
}

}  // namespace

class MeshServer::Site {
 public:
  explicit Site(const ServerOptions& options)
      : token_(is_loopback(options.host) && !options.proxy ? "" : random_token()), proxy_(options.proxy) {
    constexpr int kLastPort = 65535;
    if (options.port < 0 || options.port > kLastPort)
      throw Error("the port is {}; expected 0 to {}", options.port, kLastPort);
    if (options.host.empty()) throw Error("the address to listen on is empty; expected one such as 127.0.0.1");
    latest.set_view(Vec3::UnitY(), Vec3::UnitZ());
    set_limits();
    set_routes();
    const int port = options.port == 0                                   ? server_->bind_to_any_port(options.host)
                     : server_->bind_to_port(options.host, options.port) ? options.port
                                                                         : -1;
    if (port < 0) {
      throw Error("cannot listen on port {} of {}; expected a free port, and an address of this machine", options.port,
                  options.host);
    }
    url = proxy_ ? fmt::format("{}{}?token={}", proxy_->origin, proxy_->folder, token_)
                 : url_of(options.host, port, token_);
    listener_ = std::thread([this] { server_->listen_after_bind(); });
    server_->wait_until_ready();
  }

  ~Site() {
    latest.close();
    server_->stop();
    listener_.join();
  }
  Site(const Site&) = delete;
  Site& operator=(const Site&) = delete;

  LatestFrame latest;
  std::string url;

 private:
  void set_limits() {
    server_->new_task_queue = [] { return new httplib::ThreadPool(kMostConnections, 0, kMostWaitingConnections); };
    server_->set_payload_max_length(1).set_websocket_ping_interval(0);
    server_->set_tcp_nodelay(true);
    // The library's own choice would let a second server share the port, and take half of the viewers.
    server_->set_socket_options([](socket_t socket) {
      const int on = 1;
      setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
  }

  void set_routes() {
    server_->set_pre_routing_handler([this](const httplib::Request& request, httplib::Response& response) {
      if (is_allowed(request)) return httplib::Server::HandlerResponse::Unhandled;
      response.status = httplib::StatusCode::Forbidden_403;
      response.set_content("Open the address that vrecon printed.\n", "text/plain");
      return httplib::Server::HandlerResponse::Handled;
    });
    server_->set_default_headers({{"Content-Security-Policy", "frame-ancestors 'none'"},
                                  {"Referrer-Policy", "no-referrer"},
                                  {"Cache-Control", "no-store"}});
    // Some proxies pass their own folder on, and some take it off.
    const std::string folder = proxy_ ? "/(?:.*/)?" : "/";
    server_->Get(folder, [page = live_page()](const httplib::Request&, httplib::Response& response) {
      response.set_content(page, "text/html; charset=utf-8");
    });
    server_->WebSocket(folder + "frames", [this](const httplib::Request&, httplib::ws::WebSocket& viewer) {
      if (!seats_.try_acquire())
        return viewer.close(httplib::ws::CloseStatus::PolicyViolation, "Too many are watching.");
      try {
        feed(viewer);
      } catch (const std::exception&) {
        viewer.close(httplib::ws::CloseStatus::InternalError, "A mesh could not be sent.");
      }
      seats_.release();
    });
  }

  /// A browser lets any site's page open a WebSocket to this machine, but says which site it is in Origin. A site can
  /// also point its own name at the loopback address, which shows in Host.
  bool is_allowed(const httplib::Request& request) const {
    const std::string host = request.get_header_value("Host");
    if (request.method != "GET") return false;
    const std::string origin = request.get_header_value("Origin");
    if (request.has_header("Origin") && origin != "http://" + host && !(proxy_ && origin == proxy_->origin))
      return false;
    return token_.empty() ? is_loopback(host_name(host)) : is_token(request.get_param_value("token"), token_);
  }

  /// Answers each of a viewer's requests with the latest frame. So no frame waits in a buffer on the way.
  void feed(httplib::ws::WebSocket& viewer) {
    constexpr std::chrono::seconds kHeartbeat(1);  // An empty message then shows whether the viewer is still there.
    std::int64_t seen = 0;
    for (std::string request; !latest.is_closed() && viewer.read(request) != httplib::ws::Fail;) {
      const std::string message = latest.next_message(seen, kHeartbeat);
      const auto paid_off = Clock::now() + std::chrono::duration<double>(double(message.size()) / kMostBytesASecond);
      if (!viewer.send(message.data(), message.size())) return;
      std::this_thread::sleep_until(paid_off);
    }
  }

  std::string token_;  ///< Empty if only this machine can reach the server.
  std::optional<ProxyAddress> proxy_;
  std::counting_semaphore<kMostViewers> seats_{kMostViewers};
  std::unique_ptr<DeadlineServer> server_ = make_server_keeping_sigpipe();
  std::thread listener_;
};

MeshServer::MeshServer(const ServerOptions& options) : site_(std::make_unique<Site>(options)) {}
MeshServer::~MeshServer() = default;

const std::string& MeshServer::url() const { return site_->url; }
void MeshServer::set_view(const Vec3& up, const Vec3& front) { site_->latest.set_view(up, front); }
void MeshServer::show(const FrameResult& result, Clock::time_point captured) {
  site_->latest.replace(result, captured);
}

}  // namespace vrecon

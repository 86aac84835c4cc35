#pragma once

// A viewer sends only an empty request for the next frame, so it may not send much, or keep the server waiting long.
#define CPPHTTPLIB_WEBSOCKET_MAX_PAYLOAD_LENGTH 128
#define CPPHTTPLIB_WEBSOCKET_CLOSE_TIMEOUT_SECOND 1
#define CPPHTTPLIB_SEND_FLAGS MSG_NOSIGNAL
#include <httplib.h>

namespace vrecon {

/// cpp-httplib limits only the pause between two bytes, so a client that drips them could keep a thread for ever. This
/// server gives a whole request a deadline, and so each later message of a WebSocket. It answers one request a
/// connection, and its connections end when it stops.
class DeadlineServer : public httplib::Server {
 private:
  static constexpr std::chrono::seconds kRequestTime{2}, kReplyTime{5};

  /// A client that reads nothing for this long is dropped.
  static constexpr time_t kLongestPauseS = 2;

  class Connection : public httplib::Stream {
   public:
    Connection(const DeadlineServer& server, socket_t socket)
        : server_(server), stream_(socket, kLongestPauseS, 0, kLongestPauseS, 0) {}

    ssize_t read(char* bytes, size_t count) override { return wait_readable() ? stream_.read(bytes, count) : -1; }

    ssize_t write(const char* bytes, size_t count) override {
      const ssize_t written = server_.is_listening() ? stream_.write(bytes, count) : -1;
      deadline_ = Clock::now() + kReplyTime;
      return written;
    }

    bool wait_readable() const override {
      constexpr time_t kPollUs = 100'000;
      while (server_.is_listening() && Clock::now() < deadline_) {
        if (is_readable() || httplib::detail::select_read(socket(), 0, kPollUs) != 0) return true;
      }
      return false;
    }

    bool is_readable() const override { return stream_.is_readable(); }
    bool wait_writable() const override { return stream_.wait_writable(); }
    void get_remote_ip_and_port(std::string& ip, int& port) const override { stream_.get_remote_ip_and_port(ip, port); }
    void get_local_ip_and_port(std::string& ip, int& port) const override { stream_.get_local_ip_and_port(ip, port); }
    socket_t socket() const override { return stream_.socket(); }
    time_t duration() const override { return stream_.duration(); }

   private:
    using Clock = std::chrono::steady_clock;

    const DeadlineServer& server_;
    httplib::detail::SocketStream stream_;
    Clock::time_point deadline_ = Clock::now() + kRequestTime;
  };

  bool is_listening() const { return svr_sock_ != INVALID_SOCKET; }

  bool process_and_close_socket(socket_t socket) override {
    Connection connection(*this, socket);
    bool is_closed = false, is_websocket = false;
    const bool is_served =
        process_request(connection, "", 0, "", 0, /*close_connection=*/true, is_closed, nullptr, &is_websocket);
    shutdown(socket, SHUT_RDWR);
    close(socket);
    return is_served;
  }
};

}  // namespace vrecon

#pragma once

#include <chrono>
#include <vrecon/mesh_sink.hpp>

/// @file
/// Shows meshes in a browser as they are made (docs/live.md). Link vrecon::vrecon.
///
///     MeshServer server;
///     std::cout << server.url() << '\n';
///     for (const FrameResult& result : reconstructor.push(frame)) server.show(result);
namespace vrecon {

struct ServerOptions {
  int port = 8765;  ///< With 0, the system picks a free one.

  /// The address to listen on. Any but the loopback lets other machines in, and then the URL has a random token.
  std::string host = "127.0.0.1";

  /// The address under which a reverse proxy or a tunnel offers this server, such as "https://example.org/live/". The
  /// server's URL is then that, with a random token.
  std::optional<std::string> proxy;
};

/// A web server with one page, which shows the latest mesh. It runs on threads of its own until it is destroyed.
class MeshServer : public MeshSink {
 public:
  using Clock = std::chrono::steady_clock;

  /// Starts to listen. Throws an Error if the port is taken, or the address is not this machine's.
  explicit MeshServer(const ServerOptions& options = {});
  ~MeshServer() override;
  MeshServer(const MeshServer&) = delete;
  MeshServer& operator=(const MeshServer&) = delete;

  /// Returns the address to open in a browser.
  const std::string& url() const;

  /// Tells the page which way is up in the meshes' world, and from which side to look first.
  void set_view(const Vec3& up, const Vec3& front);

  /// Makes this the frame that viewers get next. It copies the mesh, and never waits for a viewer. `captured` is when
  /// the frame's last image arrived, from which the page's delay is counted. Any thread may call it.
  void show(const FrameResult& result, Clock::time_point captured = Clock::now());

  void start(const RunStart& run) override { set_view(run.survey.up, toward_first_camera(run.rig)); }
  void add(const MeshFrame& frame) override { show(frame, frame.arrival); }

 private:
  class Site;
  std::unique_ptr<Site> site_;
};

}  // namespace vrecon

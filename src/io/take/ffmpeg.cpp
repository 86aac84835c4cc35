#include "io/take/ffmpeg.hpp"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

namespace vrecon {
namespace {

std::string last_failure() { return std::generic_category().message(errno); }

/// Unlike a pipe, a socket can be written to without a signal if the other end has gone.
std::pair<Descriptor, Descriptor> connected_sockets() {
  std::array<int, 2> ends = {-1, -1};
  socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data());
  return {Descriptor(ends[0]), Descriptor(ends[1])};
}

/// Repeats a call that transfers some of the bytes until it has done all, and returns whether it did.
template <class Byte, class Transfer>
bool transfer_all(std::span<Byte> bytes, const Transfer& transfer) {
  while (!bytes.empty()) {
    const ssize_t count = transfer(bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    bytes = bytes.subspan(count);
  }
  return true;
}

}  // namespace

Descriptor::Descriptor(int number) : number_(number) {
  if (number < 0) throw Error("cannot open a temporary file: {}", last_failure());
}

Descriptor::~Descriptor() {
  if (number_ >= 0) close(number_);
}

Descriptor Descriptor::holding(std::string_view bytes) {
  Descriptor file(memfd_create("vrecon", MFD_CLOEXEC));
  if (!transfer_all(std::span(bytes),
                    [&](const char* at, std::size_t count) { return write(file.number_, at, count); }))
    throw Error("cannot write a temporary file: {}", last_failure());
  lseek(file.number_, 0, SEEK_SET);
  return file;
}

Descriptor Descriptor::beside(const Path& path) {
  const Path name = temporary_name(path);
  Descriptor file(open(name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  unlink(name.c_str());
  return file;
}

std::string Descriptor::contents() const {
  const BinaryFile file(number_);
  return file.read(0, file.size());
}

Ffmpeg::Ffmpeg(std::string job, const std::vector<std::string>& arguments, Stream stream, const Descriptor& file)
    : Ffmpeg(std::move(job), connected_sockets(), arguments, stream, file) {}

Ffmpeg::Ffmpeg(std::string job, std::pair<Descriptor, Descriptor> sockets, const std::vector<std::string>& arguments,
               Stream stream, const Descriptor& file)
    : job_(std::move(job)), socket_(std::move(sockets.first)) {
  // The program of the environment that vrecon was built in need not be on the PATH.
  const char* program = access(VRECON_FFMPEG, X_OK) == 0 ? VRECON_FFMPEG : "ffmpeg";
  std::vector<std::string> words = {"ffmpeg", "-nostdin", "-loglevel", "error", "-xerror"};
  words.insert(words.end(), arguments.begin(), arguments.end());
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, (stream == Stream::kInput ? sockets.second : file).number(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, (stream == Stream::kInput ? file : sockets.second).number(),
                                   STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, messages_.number(), STDERR_FILENO);
  errno = posix_spawnp(&process_, program, &actions, nullptr, pointers.data(), environ);
  const std::string cause = errno != 0 ? last_failure() : "";
  posix_spawn_file_actions_destroy(&actions);
  if (!cause.empty()) throw Error("the program ffmpeg is needed to {}, and cannot be started: {}", job_, cause);
}

Ffmpeg::~Ffmpeg() {
  if (process_ != 0) kill(process_, SIGKILL);
  wait();
}

void Ffmpeg::write(std::string_view bytes) {
  const auto send_some = [&](const char* at, std::size_t count) {
    return send(socket_.number(), at, count, MSG_NOSIGNAL);
  };
  if (!transfer_all(std::span(bytes), send_some)) fail();
}

void Ffmpeg::read(std::span<char> bytes) {
  if (!transfer_all(bytes, [&](char* at, std::size_t count) { return recv(socket_.number(), at, count, 0); })) fail();
}

void Ffmpeg::finish() {
  if (!wait()) fail();
}

bool Ffmpeg::wait() {
  shutdown(socket_.number(), SHUT_RDWR);
  int status = -1;
  while (process_ != 0 && waitpid(process_, &status, 0) < 0 && errno == EINTR) continue;
  process_ = 0;
  return status == 0;
}

void Ffmpeg::fail() {
  wait();
  // Its first line names the cause, after a tag such as "[mp4 @ 0x5566] ".
  const std::string messages = messages_.contents();
  std::string_view cause = std::string_view(messages).substr(0, messages.find('\n'));
  while (cause.starts_with('[') && cause.find("] ") != std::string_view::npos)
    cause.remove_prefix(cause.find("] ") + 2);
  throw Error("FFmpeg could not {}: {}", job_, cause.empty() ? "it ended early" : cause);
}

}  // namespace vrecon

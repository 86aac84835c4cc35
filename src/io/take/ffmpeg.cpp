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

/// Repeats a call that transfers some of the bytes until it has done all, or fails. Returns how many are left.
template <class Byte, class Transfer>
std::size_t transfer_all(std::span<Byte> bytes, const Transfer& transfer) {
  while (!bytes.empty()) {
    const ssize_t count = transfer(bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) break;
    bytes = bytes.subspan(count);
  }
  return bytes.size();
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
  file.append(bytes);
  file.rewind();
  return file;
}

Descriptor Descriptor::beside(const Path& path) {
  const Path name = temporary_name(path);
  Descriptor file(open(name.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  unlink(name.c_str());
  return file;
}

void Descriptor::append(std::string_view bytes) const {
  if (transfer_all(std::span(bytes), [&](const char* at, std::size_t count) { return write(number_, at, count); }) > 0)
    throw Error("cannot write a temporary file: {}", last_failure());
}

void Descriptor::rewind() const { lseek(number_, 0, SEEK_SET); }

std::string Descriptor::contents() const {
  const BinaryFile file(number_);
  return file.read(0, file.size());
}

Ffmpeg::Ffmpeg(std::string job, const std::vector<std::string>& arguments, Stream stream, const Descriptor& file,
               Damage damage)
    : Ffmpeg(std::move(job), connected_sockets(), arguments, stream, file, damage) {}

Ffmpeg::Ffmpeg(std::string job, std::pair<Descriptor, Descriptor> sockets, const std::vector<std::string>& arguments,
               Stream stream, const Descriptor& file, Damage damage)
    : job_(std::move(job)), damage_(damage), socket_(std::move(sockets.first)), parent_(getpid()) {
  // The program of the environment that vrecon was built in need not be on the PATH.
  const char* program = access(VRECON_FFMPEG, X_OK) == 0 ? VRECON_FFMPEG : "ffmpeg";
  std::vector<std::string> words = {"ffmpeg", "-nostdin", "-loglevel", "error"};
  if (damage == Damage::kFails) words.emplace_back("-xerror");
  append(words, arguments);
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, (stream == Stream::kInput ? sockets.second : file).number(), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, (stream == Stream::kInput ? file : sockets.second).number(),
                                   STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, messages_.number(), STDERR_FILENO);
  // FFmpeg installs handlers of its own, so these signals have to be blocked, not ignored.
  sigset_t blocked;
  sigemptyset(&blocked);
  for (const int signal : {SIGINT, SIGTERM}) sigaddset(&blocked, signal);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &blocked);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  errno = posix_spawnp(&process_, program, &actions, &attributes, pointers.data(), environ);
  const std::string cause = errno != 0 ? last_failure() : "";
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (!cause.empty()) throw Error("the program ffmpeg is needed to {}, and cannot be started: {}", job_, cause);
}

Ffmpeg::~Ffmpeg() {
  // A program that has ended may have been reaped already, and its number be another's by now.
  if (!is_of_this_process() || process_ == 0 || waitpid(process_, nullptr, WNOHANG) != 0) return;
  kill(process_, SIGKILL);
  while (waitpid(process_, nullptr, 0) < 0 && errno == EINTR) continue;
}

bool Ffmpeg::is_of_this_process() const { return parent_ == getpid(); }

void Ffmpeg::write(std::string_view bytes) {
  const auto send_some = [&](const char* at, std::size_t count) {
    return send(socket_.number(), at, count, MSG_NOSIGNAL);
  };
  if (transfer_all(std::span(bytes), send_some) > 0) fail();
}

void Ffmpeg::read(std::span<char> bytes) {
  if (read_some(bytes) < bytes.size()) fail();
}

std::size_t Ffmpeg::read_some(std::span<char> bytes) {
  const auto receive_some = [&](char* at, std::size_t count) { return recv(socket_.number(), at, count, 0); };
  return bytes.size() - transfer_all(bytes, receive_some);
}

void Ffmpeg::finish() {
  if (!wait()) fail();
}

bool Ffmpeg::wait() {
  shutdown(socket_.number(), SHUT_RDWR);
  if (process_ == 0) return false;
  const pid_t process = std::exchange(process_, 0);
  int status = 0;
  while (waitpid(process, &status, 0) < 0) {
    // A process that ignores SIGCHLD, or reaps all of its children, is not told how one ended.
    if (errno != EINTR) return damage_ == Damage::kIsSkipped || messages_.contents().empty();
  }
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

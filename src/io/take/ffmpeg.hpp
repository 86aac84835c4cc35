#pragma once

#include <sys/types.h>

#include "core/binary_file.hpp"

/// FFmpeg is run as a program and not linked, since its H.264 encoder is under the GPL. That also keeps a damaged video
/// or sound file from harming the process that reads it.
namespace vrecon {

/// This is an open file descriptor, which is closed with the object.
class Descriptor {
 public:
  /// Takes what a system call returned, and throws an Error if that failed.
  explicit Descriptor(int number);
  ~Descriptor();
  Descriptor(Descriptor&& other) noexcept : number_(std::exchange(other.number_, -1)) {}

  /// Returns a file without a name, in memory.
  static Descriptor holding(std::string_view bytes = {});

  /// Returns a file without a name, on the same disk as `path`.
  static Descriptor beside(const Path& path);

  int number() const { return number_; }

  /// Returns all bytes of a file.
  std::string contents() const;

 private:
  int number_;
};

/// This is a running ffmpeg. One of its standard input and output is a file, and the other a stream from or to this
/// object. Its arguments call both of them "fd:". It is killed if it still runs when the object goes.
class Ffmpeg {
 public:
  enum class Stream : std::uint8_t { kInput, kOutput };

  /// `job` completes the sentence "FFmpeg could not ..." in errors.
  Ffmpeg(std::string job, const std::vector<std::string>& arguments, Stream stream, const Descriptor& file);
  ~Ffmpeg();
  Ffmpeg(const Ffmpeg&) = delete;
  Ffmpeg& operator=(const Ffmpeg&) = delete;

  /// These three throw an Error with FFmpeg's own message if it fails.
  void write(std::string_view bytes);
  void read(std::span<char> bytes);

  /// Ends the input, and waits for the program to end.
  void finish();

 private:
  Ffmpeg(std::string job, std::pair<Descriptor, Descriptor> sockets, const std::vector<std::string>& arguments,
         Stream stream, const Descriptor& file);
  bool wait();
  [[noreturn]] void fail();

  std::string job_;
  Descriptor socket_, messages_ = Descriptor::holding();
  pid_t process_ = 0;
};

/// Returns the argument that names a user's file, so that FFmpeg takes no part of the name for a protocol or an option.
inline std::string file_argument(const Path& path) { return "file:" + path.string(); }

}  // namespace vrecon

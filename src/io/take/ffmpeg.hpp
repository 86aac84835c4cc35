#pragma once

#include <sys/types.h>

#include "core/binary_file.hpp"

/// FFmpeg is run as a program and not linked, since its H.264 encoder is under the GPL. That also keeps a damaged video
/// or sound file from harming the process that reads it.
namespace vrecon {

/// An open file descriptor, which is closed with the object.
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

  void append(std::string_view bytes) const;
  void rewind() const;

  std::string contents() const;

 private:
  int number_;
};

/// A running ffmpeg. One of its standard input and output is a file, and the other a stream from or to this object.
/// Its arguments call both of them "fd:". It is killed if it still runs when the object goes.
///
/// It does not get the Ctrl-C that a terminal sends to all of a job's processes, so its work can still be saved.
class Ffmpeg {
 public:
  enum class Stream : std::uint8_t { kInput, kOutput };

  enum class Damage : std::uint8_t { kFails, kIsSkipped };

  /// `job` completes the sentence "FFmpeg could not ..." in errors.
  Ffmpeg(std::string job, const std::vector<std::string>& arguments, Stream stream, const Descriptor& file,
         Damage damage = Damage::kFails);
  ~Ffmpeg();
  Ffmpeg(const Ffmpeg&) = delete;
  Ffmpeg& operator=(const Ffmpeg&) = delete;

  /// write(), read() and finish() throw an Error with FFmpeg's own message if it fails.
  void write(std::string_view bytes);
  void read(std::span<char> bytes);

  /// Ends the input, and waits for the program to end.
  void finish();

  /// Returns how many bytes it read, which is fewer than asked for only at the end of the output.
  std::size_t read_some(std::span<char> bytes);

  /// Returns false after fork(), in the child, which may then only destroy the object.
  bool is_of_this_process() const;

 private:
  Ffmpeg(std::string job, std::pair<Descriptor, Descriptor> sockets, const std::vector<std::string>& arguments,
         Stream stream, const Descriptor& file, Damage damage);

  /// Returns whether the program succeeded.
  bool wait();
  [[noreturn]] void fail();

  std::string job_;
  Damage damage_;
  Descriptor socket_, messages_ = Descriptor::holding();
  pid_t parent_, process_ = 0;
};

/// Returns the arguments that make a user's file an input. FFmpeg takes no part of its name for a protocol or an
/// option, and a playlist in it can open nothing but files.
inline std::vector<std::string> file_input(const Path& path) {
  return {"-protocol_whitelist", "file", "-i", "file:" + path.string()};
}

inline void append(std::vector<std::string>& arguments, const std::vector<std::string>& more) {
  arguments.insert(arguments.end(), more.begin(), more.end());
}

}  // namespace vrecon

#include "core/binary_file.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>

namespace vrecon {

BinaryFile::BinaryFile(const Path& path) : descriptor_(open(path.c_str(), O_RDONLY | O_CLOEXEC)) {
  if (descriptor_ < 0) throw Error("it cannot be opened: {}", std::generic_category().message(errno));
  size_ = lseek(descriptor_, 0, SEEK_END);
  // Listing the images reads a few bytes of each, and reading ahead from there would load the whole file.
  posix_fadvise(descriptor_, 0, 0, POSIX_FADV_RANDOM);
}

BinaryFile::BinaryFile(int descriptor)
    : descriptor_(fcntl(descriptor, F_DUPFD_CLOEXEC, 0)), size_(lseek(descriptor, 0, SEEK_END)) {}

BinaryFile::~BinaryFile() { close(descriptor_); }

std::string BinaryFile::read(std::int64_t offset, std::int64_t count) const {
  std::string bytes(std::max<std::int64_t>(std::min(count, size_ - offset), 0), '\0');
  for (std::int64_t done = 0; done < std::ssize(bytes);) {
    const std::int64_t more = pread(descriptor_, bytes.data() + done, bytes.size() - done, offset + done);
    if (more < 0 && errno == EINTR) continue;
    if (more <= 0) throw FrameError("the file cannot be read at byte {}", offset + done);
    done += more;
  }
  return bytes;
}

void BinaryFile::for_each_piece(const std::function<void(std::string_view)>& visit) const {
  constexpr std::int64_t kPieceBytes = 1 << 20;
  for (std::int64_t offset = 0; offset < size_; offset += kPieceBytes) visit(read(offset, kPieceBytes));
}

std::optional<std::int64_t> BinaryFile::find(std::string_view pattern, std::int64_t offset) const {
  constexpr std::int64_t kStepBytes = 1 << 16;
  for (; offset < size_; offset += kStepBytes) {
    const std::size_t found = read(offset, kStepBytes + std::ssize(pattern)).find(pattern);
    if (found != std::string::npos) return offset + std::int64_t(found);
  }
  return std::nullopt;
}

}  // namespace vrecon

#include "io/recordings/rosbag2.hpp"

#include <sqlite3.h>
#include <zstd.h>

#include <limits>

namespace vrecon {
namespace {

constexpr std::size_t kMaxMessageBytes = 256 << 20;

using Statement = std::unique_ptr<sqlite3_stmt, decltype(&sqlite3_finalize)>;

Statement prepare(sqlite3* database, const char* query) {
  sqlite3_stmt* statement = nullptr;
  if (sqlite3_prepare_v2(database, query, -1, &statement, nullptr) != SQLITE_OK) {
    throw Error("this SQLite file cannot be read as a ROS 2 bag ({}); expected a .db3 from a RealSense recorder",
                sqlite3_errmsg(database));
  }
  return {statement, sqlite3_finalize};
}

std::string_view bytes_in(const Statement& row, int column) {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(row.get(), column));
  return {data, std::size_t(sqlite3_column_bytes(row.get(), column))};
}

}  // namespace

RosBag2::RosBag2(const Path& path) {
  sqlite3* opened = nullptr;
  // An absolute path cannot be taken for a URI.
  const int status =
      sqlite3_open_v2(absolute(path).c_str(), &opened, SQLITE_OPEN_READONLY | SQLITE_OPEN_FULLMUTEX, nullptr);
  database_.reset(opened, sqlite3_close);
  if (status != SQLITE_OK) throw Error("SQLite cannot open it: {}", sqlite3_errstr(status));
  // A view could run any query in place of a table.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_ENABLE_VIEW, 0, nullptr);
  // Only with this does SQLite read a file that is shorter than its header says. The file still cannot be written to.
  sqlite3_db_config(opened, SQLITE_DBCONFIG_WRITABLE_SCHEMA, 1, nullptr);
  sqlite3_limit(opened, SQLITE_LIMIT_LENGTH, kMaxMessageBytes);
  const Statement rows = prepare(opened, "SELECT id, name FROM topics");
  while (sqlite3_step(rows.get()) == SQLITE_ROW) topics_[sqlite3_column_int64(rows.get(), 0)] = bytes_in(rows, 1);
}

Condition RosBag2::scan(const std::function<bool(const Message&)>& visit) const {
  constexpr std::int64_t kLongestSkip = 1 << 16;
  const Statement rows =
      prepare(database_.get(), "SELECT rowid, topic_id FROM messages WHERE rowid > ? ORDER BY rowid");
  Condition condition;
  std::int64_t last_id = 0;
  // After a damaged page the query starts again further on, by ever larger steps.
  for (std::int64_t skip = 0; skip <= kLongestSkip; skip = std::max<std::int64_t>(1, 2 * skip)) {
    sqlite3_reset(rows.get());
    sqlite3_bind_int64(rows.get(), 1, last_id + skip);
    int status = SQLITE_ROW;
    while ((status = sqlite3_step(rows.get())) == SQLITE_ROW) {
      const std::int64_t id = sqlite3_column_int64(rows.get(), 0);
      if (id <= last_id || id > std::numeric_limits<std::int32_t>::max()) break;
      last_id = id;
      if (std::exchange(skip, 0) > 0) ++condition.damaged_places;
      const auto topic = topics_.find(sqlite3_column_int64(rows.get(), 1));
      if (topic != topics_.end() && !visit({id, topic->second})) return condition;
    }
    if (status == SQLITE_DONE && skip == 0) return condition;
  }
  condition.cut_off = true;
  return condition;
}

std::string RosBag2::load(std::int64_t id) const {
  const Statement row = prepare(database_.get(), "SELECT data FROM messages WHERE rowid = ?");
  sqlite3_bind_int64(row.get(), 1, id);
  if (const int status = sqlite3_step(row.get()); status != SQLITE_ROW)
    throw FrameError("a message cannot be read: {}", sqlite3_errstr(status));
  const std::string_view bytes = bytes_in(row, 0);
  return bytes.starts_with("\x28\xB5\x2F\xFD") ? decompress_zstd(bytes) : std::string(bytes);
}

CdrReader::CdrReader(std::string_view message) : bytes_{message} {
  if (!bytes_.read(4).starts_with(std::string_view("\0\1", 2))) throw FrameError("a message is not little-endian CDR");
  size_ = bytes_.rest.size();
}

std::uint32_t CdrReader::number() {
  const std::size_t taken = size_ - bytes_.rest.size();
  bytes_.read((4 - taken % 4) % 4);
  return bytes_.get<std::uint32_t>();
}

std::string_view CdrReader::text() {
  const std::string_view with_terminator = byte_array();
  return with_terminator.substr(0, with_terminator.find('\0'));
}

std::string decompress_zstd(std::string_view compressed) {
  const std::size_t size = ZSTD_getFrameContentSize(std::to_address(compressed.begin()), compressed.size());
  if (size > kMaxMessageBytes) throw FrameError("a message is damaged: its size is unknown or beyond the limit");
  std::string bytes(size, '\0');
  if (ZSTD_decompress(bytes.data(), size, std::to_address(compressed.begin()), compressed.size()) != size)
    throw FrameError("a message is damaged: it does not decompress");
  return bytes;
}

}  // namespace vrecon

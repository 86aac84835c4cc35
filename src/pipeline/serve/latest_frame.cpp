#include "pipeline/serve/latest_frame.hpp"

#include <nlohmann/json.hpp>
#include <vrecon/core/parallel.hpp>

#include "core/binary_file.hpp"
#include "io/page/playback.hpp"

namespace vrecon {

void LatestFrame::set_view(const Vec3& up, const Vec3& front) {
  const std::scoped_lock alone(mutex_);
  view_ = describe_view(up, front);
}

void LatestFrame::replace(const FrameResult& result, Clock::time_point captured) {
  constexpr std::size_t kRateFrames = 20;  // The rate is the mean over this many.
  auto frame = std::make_shared<Frame>();
  frame->result = result;
  frame->captured = captured;
  const std::scoped_lock alone(mutex_);
  frame_.swap(frame);
  ++count_;
  arrivals_.push_back(Clock::now());
  if (arrivals_.size() > kRateFrames) arrivals_.pop_front();
  changed_.notify_all();
}

std::string LatestFrame::next_message(std::int64_t& seen, Clock::duration patience) {
  std::unique_lock alone(mutex_);
  if (!changed_.wait_for(alone, patience, [&] { return is_closed_ || count_ != seen; }) || is_closed_) return {};
  seen = count_;
  const std::shared_ptr<Frame> frame = frame_;
  const std::chrono::duration<double> span = arrivals_.back() - arrivals_.front();
  const double fps = span.count() > 0 ? double(arrivals_.size() - 1) / span.count() : 0;
  nlohmann::json facts = {{"fps", fps}, {"view", nlohmann::json::parse(view_)}};
  alone.unlock();

  const FrameResult& result = frame->result;
  std::call_once(frame->coded, [&] {
    if (result.mesh.faces.empty()) return;
    set_thread_count(1);
    const LightCopy copy = make_light_copy(result.mesh, result.texture);
    ByteWriter writer;
    writer.put_counted(copy.mesh);
    frame->bytes = writer.bytes + copy.jpeg;
  });
  facts["number"] = result.number;
  facts["notes"] = result.error ? std::vector{*result.error}
                                : std::vector<std::string>(result.warnings.begin(), result.warnings.end());
  facts["delay_ms"] = std::chrono::duration<double, std::milli>(Clock::now() - frame->captured).count();
  ByteWriter message;
  message.put_counted(facts.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace));
  return message.bytes + frame->bytes;
}

void LatestFrame::close() {
  const std::scoped_lock alone(mutex_);
  is_closed_ = true;
  changed_.notify_all();
}

bool LatestFrame::is_closed() const {
  const std::scoped_lock alone(mutex_);
  return is_closed_;
}

}  // namespace vrecon

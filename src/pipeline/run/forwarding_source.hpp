#pragma once

#include <vrecon/camera/frame.hpp>

namespace vrecon {

/// This is the base of a source that chooses among another's frames. The survey sees the other source as it is.
class ForwardingSource : public FrameSource {
 public:
  explicit ForwardingSource(FrameSource& source) : source_(source) {}

  const Rig& rig() const override { return source_.rig(); }
  std::optional<std::int64_t> size() const override { return source_.size(); }
  void sample(int count, bool with_color, const Visitor& visit) override { source_.sample(count, with_color, visit); }
  std::span<const std::int64_t> all_numbers() const override { return source_.all_numbers(); }
  std::optional<FrameSet> peek(std::int64_t number, bool with_color) const override {
    return source_.peek(number, with_color);
  }
  void shift_views(const std::vector<ViewShifts>& shifts) override { source_.shift_views(shifts); }
  void add_context(int before, int after) override { source_.add_context(before, after); }
  std::uint64_t stamp(std::int64_t number) const override { return source_.stamp(number); }
  std::vector<std::string> warnings() const override { return source_.warnings(); }

 protected:
  FrameSource& source() const { return source_; }

 private:
  FrameSource& source_;
};

}  // namespace vrecon

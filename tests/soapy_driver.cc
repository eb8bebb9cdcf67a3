// A SoapySDR driver that plays a cf32 file over and over at its sample rate, and misbehaves on
// request. Device arguments: driver=amcdef_test, file=PATH, and optionally
//   overflow_every=N   after each N samples, lose 1000 and report an overflow
//   retune_at=N        move 1 MHz up there, losing nothing
//   silent_after=N     time out from there on
//   clock=1            give hardware times, from the system's clock
//   log=PATH           write the settings there when the stream starts
#include <SoapySDR/Device.hpp>
#include <SoapySDR/Registry.hpp>
#include <algorithm>
#include <chrono>
#include <complex>
#include <fstream>
#include <thread>

namespace {
using Clock = std::chrono::system_clock;
using SoapySDR::Kwargs;
constexpr long long kLost = 1000, kNever = 1LL << 62;

class FileRadio : public SoapySDR::Device {
 public:
  explicit FileRadio(const Kwargs& args) : args_(args) {
    std::ifstream file(args.at("file"), std::ios::binary);
    for (std::complex<float> x; file.read(reinterpret_cast<char*>(&x), sizeof x);)
      samples_.push_back(x);
    if (samples_.empty()) throw std::runtime_error("no such device");
    next_overflow_ = number("overflow_every");
    retune_at_ = number("retune_at");
  }

  size_t getNumChannels(int direction) const override { return direction == SOAPY_SDR_RX; }
  std::vector<std::string> getStreamFormats(int, size_t) const override { return {"CF32"}; }
  size_t getStreamMTU(SoapySDR::Stream*) const override { return 4096; }
  bool hasHardwareTime(const std::string&) const override { return args_.count("clock"); }

  std::vector<std::string> listAntennas(int, size_t) const override { return {"RX", "LNA"}; }
  void setAntenna(int, size_t, const std::string& name) override { antenna_ = name; }
  bool hasGainMode(int, size_t) const override { return true; }
  void setGainMode(int, size_t, bool automatic) override { automatic_ = automatic; }
  SoapySDR::Range getGainRange(int, size_t) const override { return {0, 50}; }
  void setGain(int, size_t, double gain) override { gain_ = gain; }
  SoapySDR::RangeList getFrequencyRange(int, size_t) const override { return {{1e6, 2e9}}; }
  void setFrequency(int, size_t, double hz, const Kwargs&) override { frequency_ = hz; }
  double getFrequency(int, size_t) const override { return frequency_; }
  SoapySDR::RangeList getSampleRateRange(int, size_t) const override { return {{1e3, 1e8}}; }
  void setSampleRate(int, size_t, double rate) override { rate_ = rate; }
  double getSampleRate(int, size_t) const override { return rate_; }

  SoapySDR::Stream* setupStream(int, const std::string&, const std::vector<size_t>&,
                                const Kwargs&) override {
    return reinterpret_cast<SoapySDR::Stream*>(this);
  }

  int activateStream(SoapySDR::Stream*, int, long long, size_t) override {
    if (args_.count("log"))
      std::ofstream(args_.at("log")) << antenna_ << ' ' << gain_ << ' ' << automatic_;
    started_ = Clock::now();
    return 0;
  }

  int readStream(SoapySDR::Stream*, void* const* buffers, size_t most, int&, long long& time_ns,
                 long timeout_us) override {
    if (sent_ >= number("silent_after")) {
      std::this_thread::sleep_for(std::chrono::microseconds(timeout_us));
      return SOAPY_SDR_TIMEOUT;
    }
    if (sent_ == next_overflow_) {
      next_overflow_ += number("overflow_every");
      position_ += kLost;
      return SOAPY_SDR_OVERFLOW;
    }
    if (sent_ == retune_at_) {  // an overflow is how a driver makes gr-soapy tag the stream
      retune_at_ = kNever;
      frequency_ += 1e6;
      return SOAPY_SDR_OVERFLOW;
    }
    const long long next_event = std::min({next_overflow_, retune_at_, number("silent_after")});
    const long long count = std::min<long long>({(long long)most, 4096, next_event - sent_});
    time_ns = std::chrono::nanoseconds(time_of(position_).time_since_epoch()).count();
    std::this_thread::sleep_until(time_of(position_ + count));
    auto* out = static_cast<std::complex<float>*>(buffers[0]);
    for (long long i = 0; i < count; ++i) out[i] = samples_[position_++ % samples_.size()];
    sent_ += count;
    return count;
  }

 private:
  long long number(const std::string& key) const {
    return args_.count(key) ? std::stoll(args_.at(key)) : kNever;
  }
  Clock::time_point time_of(long long position) const {
    const std::chrono::duration<double> since(position / rate_);
    return started_ + std::chrono::duration_cast<Clock::duration>(since);
  }

  Kwargs args_;
  std::vector<std::complex<float>> samples_;
  std::string antenna_ = "RX";
  double rate_ = 1e6, frequency_ = 1e8, gain_ = 0;
  bool automatic_ = false;
  long long position_ = 0, sent_ = 0, next_overflow_, retune_at_;
  Clock::time_point started_;
};

SoapySDR::Registry registry(
    "amcdef_test", [](const Kwargs& args) { return SoapySDR::KwargsList{args}; },
    [](const Kwargs& args) -> SoapySDR::Device* { return new FileRadio(args); },
    SOAPY_SDR_ABI_VERSION);
}  // namespace

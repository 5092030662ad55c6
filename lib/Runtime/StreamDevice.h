// The launcher for CUDA and HIP, whose drivers differ in little but names.
//
// A `Driver` derives from `StreamDriver`, and has:
// - a `DriverFunction` for each call made below, named for what it does;
// - the types `Pointer`, `Module`, `Function`, `Stream`, `Event`, `Graph` and
//   `Batch`;
// - `title` and `api`, its names in messages and flags; `formats`, the images
//   that it loads, best first; `captureMode`; and `kernelAttributes`, which ask
//   for a kernel's most threads, shared bytes, private bytes and registers;
// - `resolve`, `describeResult`, `describe`, `enter`, `leave`, `loadImage` and
//   `allowSharedMemory`.

#ifndef CG_LIB_RUNTIME_STREAMDEVICE_H
#define CG_LIB_RUNTIME_STREAMDEVICE_H

#include "Device.h"
#include "DriverLibrary.h"
#include "Errors.h"
#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"

#include <map>
#include <set>

// NOLINTBEGIN(bugprone-macro-parentheses): `role` is a declarator.
/// Declares `role` for a function of the driver's header. The header may rename
/// it to the version that it declares, and that is the symbol to look up.
#define CG_DECLARE_DRIVER_FUNCTION(role, function)                             \
  cg::DriverFunction<decltype(&::function)> role{#function,                    \
                                                 CG_QUOTE_SYMBOL(function)};
// NOLINTEND(bugprone-macro-parentheses)
#define CG_QUOTE_SYMBOL(function) #function
#define CG_RESOLVE_DRIVER_FUNCTION(role, function)                             \
  library.resolve((role).pointer, (role).symbols);

namespace cg {

template <typename Pointer>
struct DriverFunction {
  DriverFunction(const char *name, const char *symbol)
      : name(name), symbols{symbol} {}

  const char *name;
  llvm::SmallVector<const char *, 2> symbols;
  Pointer pointer = nullptr;
};

template <typename Driver>
class StreamDriver {
public:
  /// Opens and initializes the driver, which has a device. Any failure is an
  /// `UnavailableError`.
  static llvm::Expected<Driver> open(llvm::StringRef path) {
    Driver driver;
    CG_TRY(driver.resolve(path));
    llvm::Error error = driver.call(driver.initialize, 0);
    if (!error)
      error = driver.call(driver.countDevices, &driver.deviceCount);
    if (error)
      return makeUnavailable(Driver::title, toString(std::move(error)));
    if (driver.deviceCount < 1)
      return makeUnavailable(Driver::title, "the driver finds no device");
    return driver;
  }

  /// A failure names the function.
  template <typename Function, typename... Args>
  llvm::Error call(const Function &function, Args... args) const {
    auto result = function.pointer(args...);
    if (result == 0)
      return llvm::Error::success();
    return failWith("{0} failed with {1}", function.name,
                    static_cast<const Driver *>(this)->describeResult(result));
  }

  /// For clean-up: after a kernel's fault, which has been reported, every call
  /// repeats that error.
  template <typename Function, typename... Args>
  void callUnchecked(const Function &function, Args... args) const {
    (void)function.pointer(args...);
  }

  int deviceCount = 0;

private:
  StreamDriver() = default;
  friend Driver;
};

/// Kernels run on one stream. It is a blocking one, so that they are ordered
/// with the transfers on the default stream.
template <typename Driver>
class StreamDevice final : public Device {
  using Error = llvm::Error;
  template <typename T>
  using Expected = llvm::Expected<T>;

public:
  explicit StreamDevice(Driver driver) : driver(std::move(driver)) {}

  ~StreamDevice() override {
    for (uint64_t allocation : allocations)
      driver.callUnchecked(driver.release, toPointer({allocation, 0}));
    for (const LoadedModule &module : llvm::make_second_range(modules))
      driver.callUnchecked(driver.unloadModule, module.handle);
    if (stream)
      driver.callUnchecked(driver.destroyStream, stream);
    driver.leave();
  }

  static Launcher getLauncher() { return {Driver::api, list, open}; }

  const DeviceInfo &getInfo() const override { return info; }

  Expected<DeviceAddress> allocate(uint64_t bytes) override {
    typename Driver::Pointer pointer = {};
    // The driver refuses to allocate nothing.
    if (Error error = driver.call(driver.allocate, &pointer,
                                  std::max<uint64_t>(bytes, 1)))
      return describeFailedAllocation(bytes, info, std::move(error));
    auto allocation = llvm::bit_cast<uint64_t>(pointer);
    allocations.insert(allocation);
    return DeviceAddress{allocation, 0};
  }

  Error writeTensorMap(const DeviceTensor &tensor,
                       DeviceAddress target) override {
    if constexpr (requires { &Driver::encodeTensorMap; }) {
      std::array<uint8_t, tensorMapBytes> bytes = {};
      CG_TRY(driver.encodeTensorMap(tensor, toPointer(tensor.start), bytes));
      return upload(bytes, target);
    }
    return Device::writeTensorMap(tensor, target);
  }

  Error release(DeviceAddress address) override {
    allocations.erase(address.allocation);
    return driver.call(driver.release, toPointer({address.allocation, 0}));
  }

  Error upload(llvm::ArrayRef<uint8_t> source, DeviceAddress target) override {
    if (source.empty())
      return Error::success();
    // HIP 5 leaves out the `const`.
    return driver.call(driver.upload, toPointer(target),
                       const_cast<uint8_t *>(source.data()), source.size());
  }

  Error download(DeviceAddress source,
                 llvm::MutableArrayRef<uint8_t> target) override {
    if (target.empty())
      return Error::success();
    return driver.call(driver.download, target.data(), toPointer(source),
                       target.size());
  }

  Error fill(DeviceAddress target, uint8_t byte, uint64_t count) override {
    if (count == 0)
      return Error::success();
    return driver.call(driver.fill, toPointer(target), byte, count);
  }

  Expected<DeviceKernel> loadKernel(const KernelModule &module,
                                    llvm::StringRef name) override {
    LoadedModule loaded;
    CG_TRY(loadModule(module).moveInto(loaded));
    DeviceKernel kernel;
    kernel.name = name;
    kernel.format = loaded.format;
    typename Driver::Function function = nullptr;
    CG_TRY(inContext("kernel " + name,
                     driver.call(driver.findKernel, &function, loaded.handle,
                                 kernel.name.c_str())));
    kernel.handle = function;
    int64_t *fields[] = {&kernel.maxThreads, &kernel.staticSharedBytes,
                         &kernel.privateBytes.emplace(),
                         &kernel.registers.emplace()};
    for (auto [attribute, field] :
         llvm::zip(Driver::kernelAttributes, fields)) {
      int value = 0;
      CG_TRY(driver.call(driver.describeKernel, &value, attribute, function));
      *field = value;
    }
    return kernel;
  }

  Error run(const DeviceWork &work) override {
    CG_TRY(enqueue(work));
    return driver.call(driver.synchronize, stream);
  }

  Expected<std::vector<double>> timeBatch(llvm::ArrayRef<DeviceWork> work,
                                          int64_t repeats,
                                          int64_t samples) override {
    typename Driver::Graph graph = nullptr;
    typename Driver::Batch batch = nullptr;
    std::vector<typename Driver::Event> events(samples + 1);
    llvm::scope_exit cleanUp([&] {
      for (auto event : events)
        if (event)
          driver.callUnchecked(driver.destroyEvent, event);
      if (batch)
        driver.callUnchecked(driver.destroyBatch, batch);
      if (graph)
        driver.callUnchecked(driver.destroyGraph, graph);
    });
    CG_TRY(capture(work, repeats, graph));
    bool isWhole = true;
    CG_TRY(holdsAll(graph, work.size() * repeats).moveInto(isWhole));
    if (isWhole)
      CG_TRY(driver.call(driver.createBatch, &batch, graph, 0));
    for (auto &event : events)
      CG_TRY(driver.call(driver.createEvent, &event, 0));

    // The replay before the first event warms up, and keeps the device busy
    // while the others are queued.
    for (auto event : events) {
      CG_TRY(isWhole ? driver.call(driver.launchBatch, batch, stream)
                     : enqueueAll(work, repeats));
      CG_TRY(driver.call(driver.recordEvent, event, stream));
    }
    CG_TRY(driver.call(driver.synchronize, stream));
    std::vector<double> seconds;
    for (auto [start, end] : llvm::zip(events, llvm::drop_begin(events))) {
      float milliseconds = 0;
      CG_TRY(driver.call(driver.timeEvents, &milliseconds, start, end));
      seconds.push_back(milliseconds / 1e3);
    }
    return seconds;
  }

private:
  struct LoadedModule {
    typename Driver::Module handle = nullptr;
    llvm::StringRef format;
  };

  static typename Driver::Pointer toPointer(DeviceAddress address) {
    return llvm::bit_cast<typename Driver::Pointer>(address.allocation +
                                                    address.offset);
  }

  static Expected<std::vector<DeviceInfo>> list(llvm::StringRef library) {
    Expected<Driver> driver = Driver::open(library);
    if (!driver)
      return driver.takeError();
    std::vector<DeviceInfo> devices(driver->deviceCount);
    for (auto [ordinal, device] : llvm::enumerate(devices))
      CG_TRY(driver->describe(ordinal).moveInto(device));
    return devices;
  }

  static Expected<std::unique_ptr<Device>> open(llvm::StringRef library,
                                                unsigned ordinal) {
    Expected<Driver> opened = Driver::open(library);
    if (!opened)
      return opened.takeError();
    CG_TRY(checkOrdinal(Driver::api, ordinal, opened->deviceCount));
    auto device = std::make_unique<StreamDevice>(std::move(*opened));
    Driver &driver = device->driver;
    CG_TRY(driver.describe(ordinal).moveInto(device->info));
    CG_TRY(driver.enter(ordinal));
    CG_TRY(driver.call(driver.createStream, &device->stream, 0));
    return device;
  }

  Expected<LoadedModule> loadModule(const KernelModule &module) {
    if (auto found = modules.find(&module); found != modules.end())
      return found->second;
    std::string attempts;
    for (llvm::StringRef format : Driver::formats) {
      for (const KernelImage &image : module.images) {
        if (image.format != format)
          continue;
        Expected<typename Driver::Module> handle =
            driver.loadImage(image, info);
        if (handle)
          return modules[&module] = {*handle, format};
        attempts += llvm::formatv("\n  {0} for {1}: {2}", format, image.arch,
                                  toString(handle.takeError()));
      }
    }
    if (attempts.empty())
      attempts = ": it holds no " + llvm::join(Driver::formats, " or ");
    return failWith("cannot load module {0} on {1} ({2}){3}", module.name,
                    info.name, info.arch, attempts);
  }

  Error enqueue(const DeviceWork &work) {
    if (const auto *copy = std::get_if<DeviceCopy>(&work))
      return driver.call(driver.copy, toPointer(copy->target),
                         toPointer(copy->source), copy->bytes, stream);

    const auto &launch = std::get<DeviceLaunch>(work);
    auto function =
        static_cast<typename Driver::Function>(launch.kernel->handle);
    CG_TRY(driver.allowSharedMemory(function, launch.dynamicSharedBytes));
    // The driver reads as many bytes of each word as the kernel declares.
    llvm::SmallVector<uint64_t> words;
    for (const auto &parameter : launch.parameters) {
      const auto *buffer = std::get_if<DeviceBuffer>(&parameter);
      words.push_back(buffer
                          ? buffer->address.allocation + buffer->address.offset
                          : std::get<DeviceScalar>(parameter).bits);
    }
    llvm::SmallVector<void *> pointers(llvm::make_pointer_range(words));
    if (launch.cluster) {
      if constexpr (requires { &Driver::launchClusters; })
        return driver.launchClusters(launch, stream, pointers);
    }
    return driver.call(driver.launch, function, launch.grid[0], launch.grid[1],
                       launch.grid[2], launch.block[0], launch.block[1],
                       launch.block[2], launch.dynamicSharedBytes, stream,
                       pointers.empty() ? nullptr : pointers.data(), nullptr);
  }

  Error enqueueAll(llvm::ArrayRef<DeviceWork> work, int64_t repeats) {
    for (int64_t i = 0; i < repeats; ++i)
      for (const DeviceWork &item : work)
        CG_TRY(enqueue(item));
    return Error::success();
  }

  /// Sets `graph` even if some of the work cannot be recorded.
  Error capture(llvm::ArrayRef<DeviceWork> work, int64_t repeats,
                typename Driver::Graph &graph) {
    CG_TRY(driver.call(driver.beginCapture, stream, Driver::captureMode));
    if (Error error = enqueueAll(work, repeats)) {
      driver.callUnchecked(driver.endCapture, stream, &graph);
      return error;
    }
    return driver.call(driver.endCapture, stream, &graph);
  }

  /// HIP 5.2 runs a module's kernels at once, and leaves them out of a graph.
  Expected<bool> holdsAll(typename Driver::Graph graph, size_t items) const {
    size_t nodes = items;
    if constexpr (requires { driver.countNodes; })
      CG_TRY(driver.call(driver.countNodes, graph, nullptr, &nodes));
    return nodes >= items;
  }

  Driver driver;
  DeviceInfo info;
  typename Driver::Stream stream = nullptr;
  std::set<uint64_t> allocations;
  std::map<const KernelModule *, LoadedModule> modules;
};

} // namespace cg

#endif // CG_LIB_RUNTIME_STREAMDEVICE_H

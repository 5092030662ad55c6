#include "Instance.h"

#include "Runtime/DriverLibrary.h"
#include "Runtime/Errors.h"
#include "llvm/Support/FileSystem.h"

#include <map>

using namespace cg;
using namespace cg::vk;
using namespace llvm;

static Error vulkanUnavailable(const Twine &reason) {
  return makeUnavailable("Vulkan", reason);
}

Error vk::check(VkResult result, StringRef function) {
  switch (result) {
  case VK_SUCCESS:
    return Error::success();
#define CG_NAME(code)                                                          \
  case code:                                                                   \
    return failWith("{0} failed with " #code, function);
    CG_NAME(VK_ERROR_DEVICE_LOST)
    CG_NAME(VK_ERROR_EXTENSION_NOT_PRESENT)
    CG_NAME(VK_ERROR_FEATURE_NOT_PRESENT)
    CG_NAME(VK_ERROR_INCOMPATIBLE_DRIVER)
    CG_NAME(VK_ERROR_INITIALIZATION_FAILED)
    CG_NAME(VK_ERROR_INVALID_SHADER_NV)
    CG_NAME(VK_ERROR_LAYER_NOT_PRESENT)
    CG_NAME(VK_ERROR_MEMORY_MAP_FAILED)
    CG_NAME(VK_ERROR_OUT_OF_DEVICE_MEMORY)
    CG_NAME(VK_ERROR_OUT_OF_HOST_MEMORY)
    CG_NAME(VK_ERROR_TOO_MANY_OBJECTS)
    CG_NAME(VK_ERROR_UNKNOWN)
    CG_NAME(VK_ERROR_VALIDATION_FAILED_EXT)
#undef CG_NAME
  default:
    return failWith("{0} failed with code {1}", function, int(result));
  }
}

Error Instance::findDevices() {
  std::multimap<std::pair<bool, bool>, VkPhysicalDevice> ranked;
  for (VkPhysicalDevice device :
       enumerateAll(VkPhysicalDevice(), vkEnumeratePhysicalDevices, handle)) {
    VkPhysicalDeviceProperties properties;
    vkGetPhysicalDeviceProperties(device, &properties);
    VkPhysicalDeviceType type = properties.deviceType;
    if (properties.apiVersion >= VK_API_VERSION_1_2)
      ranked.emplace(std::pair(type == VK_PHYSICAL_DEVICE_TYPE_CPU,
                               type != VK_PHYSICAL_DEVICE_TYPE_DISCRETE_GPU),
                     device);
  }
  append_range(devices, make_second_range(ranked));
  if (devices.empty())
    return vulkanUnavailable("the loader finds no device with Vulkan 1.2");
  return Error::success();
}

Error Instance::initialize(StringRef library) {
  DriverLibrary loader;
  CG_TRY(loader.open("Vulkan", library, {"libvulkan.so.1", "libvulkan.so"}));
  PFN_vkCreateInstance vkCreateInstance = nullptr;
  loader.resolve(getProcAddress, "vkGetInstanceProcAddr");
  loader.resolve(vkCreateInstance, "vkCreateInstance");
  CG_TRY(loader.checkResolved());

  VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO,
                                .pApplicationName = "cg-run",
                                .apiVersion = VK_API_VERSION_1_3};
  VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                            .pApplicationInfo = &application};
  if (Error error =
          check(vkCreateInstance(&info, nullptr, &handle), "vkCreateInstance"))
    return vulkanUnavailable(toString(std::move(error)));
  StringRef missing;
  auto resolve = [&]<typename Function>(Function &function, const char *name) {
    function = find<Function>(name);
    if (!function)
      missing = name;
  };
#define CG_RESOLVE(function) resolve(function, #function);
  CG_VULKAN_FUNCTIONS(CG_RESOLVE)
#undef CG_RESOLVE
  if (!missing.empty())
    return vulkanUnavailable("the loader lacks " + missing);
  return findDevices();
}

Instance::~Instance() {
  if (vkDestroyInstance)
    vkDestroyInstance(handle, nullptr);
}

/// Finds a file in `folder` by the start of its name.
static std::optional<std::string> findFile(const Twine &folder,
                                           StringRef prefix) {
  std::string start = (folder + "/" + prefix).str();
  std::error_code code;
  for (sys::fs::directory_iterator file(folder, code), end;
       !code && file != end; file.increment(code))
    if (StringRef(file->path()).starts_with(start))
      return file->path();
  return std::nullopt;
}

static bool hasGpuDeviceFile() {
  return findFile("/dev/dri", "render") || findFile("/dev", "nvidia") ||
         findFile("/dev", "dxg");
}

// Set-up may have put a loader and lavapipe beside the sources. They bring
// their own builds of common libraries, so they are kept out of a process that
// can use a GPU.
Expected<std::unique_ptr<Instance>> Instance::create(StringRef library) {
  auto open = [](StringRef loader) -> Expected<std::unique_ptr<Instance>> {
    auto instance = std::make_unique<Instance>();
    CG_TRY(instance->initialize(loader));
    return instance;
  };
  std::string ownLoader = CG_VULKAN_PREFIX "/lib/libvulkan.so.1";
  std::optional<std::string> lavapipe =
      findFile(CG_VULKAN_PREFIX "/share/vulkan/icd.d", "lvp_icd");
  if (!library.empty() || !lavapipe || !sys::fs::exists(ownLoader))
    return open(library);
  if (hasGpuDeviceFile())
    if (auto instance = expectedToOptional(open("")))
      return std::move(*instance);
  // A choice of drivers that the user made stands.
  setenv("VK_ICD_FILENAMES", lavapipe->c_str(), /*overwrite=*/0);
  return open(ownLoader);
}

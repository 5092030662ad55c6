#include "Kernel.h"

#include "Runtime/Errors.h"

using namespace cg;
using namespace cg::vk;
using namespace llvm;

Error Kernel::createLayout(Context &context) {
  std::vector<VkDescriptorSetLayoutBinding> bindings(needs.isWritable.size());
  for (auto [index, binding] : enumerate(bindings))
    binding = {.binding = uint32_t(index),
               .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
               .descriptorCount = 1,
               .stageFlags = VK_SHADER_STAGE_COMPUTE_BIT};
  VkDescriptorSetLayoutCreateInfo set{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
      .bindingCount = uint32_t(bindings.size()),
      .pBindings = bindings.data()};
  CG_TRY(CG_VK_CREATE(context, DescriptorSetLayout, set, setLayout));

  VkPushConstantRange constants{.stageFlags = VK_SHADER_STAGE_COMPUTE_BIT,
                                .size = uint32_t(needs.getPushConstantBytes())};
  VkPipelineLayoutCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
      .setLayoutCount = 1,
      .pSetLayouts = &*setLayout,
      .pushConstantRangeCount = constants.size ? 1u : 0u,
      .pPushConstantRanges = &constants};
  return CG_VK_CREATE(context, PipelineLayout, info, layout);
}

Error Kernel::createPipeline(Context &context) {
  if (*pipeline)
    return Error::success();
  CG_TRY(createLayout(context));

  std::vector<uint32_t> words(image->data.size() / 4);
  std::memcpy(words.data(), image->data.data(), image->data.size());
  VkShaderModuleCreateInfo code{.sType =
                                    VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                                .codeSize = image->data.size(),
                                .pCode = words.data()};
  Owned<VkShaderModule> module;
  CG_TRY(CG_VK_CREATE(context, ShaderModule, code, module));

  std::optional<int64_t> lanes = context.adapter.chooseSubgroupSize(*image);
  VkPipelineShaderStageRequiredSubgroupSizeCreateInfo subgroups{
      .sType =
          VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_REQUIRED_SUBGROUP_SIZE_CREATE_INFO,
      .requiredSubgroupSize = uint32_t(lanes.value_or(0))};
  VkPipelineShaderStageCreateInfo stage{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
      .stage = VK_SHADER_STAGE_COMPUTE_BIT,
      .module = *module,
      .pName = name.c_str()};
  if (lanes && context.adapter.choosesSubgroupSize)
    stage.pNext = &subgroups;
  if (lanes)
    stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = stage,
      .layout = *layout};
  return CG_VK_CALL(
      context.api, vkCreateComputePipelines, context.device, VK_NULL_HANDLE, 1,
      &info, nullptr,
      pipeline.receive(context.device, context.api.vkDestroyPipeline));
}

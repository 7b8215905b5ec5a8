// How the core uses the CUDA driver, seen by a mock of it, so that these run with no GPU.
#include <gmock/gmock.h>

#include <cstdlib>
#include <cstring>
#include <memory>

#include "opened.h"
#include "runtime/core/merge.h"
#include "runtime/pipeline/device.h"
#include "staged.h"
#include "tests/runtime/core/mock_cuda.h"
#include "tilewright.hpp"

namespace tilewright {
namespace {

using testing::Each;
using testing::Field;
using testing::HasSubstr;
using testing::IsEmpty;

void expect_to_assemble(const std::string &source, int capability) {
  const std::string ptxas = "PATH=$PATH:/usr/local/cuda/bin ptxas ";
  if (std::system((ptxas + "--version >/dev/null 2>&1").c_str()) != 0) GTEST_SKIP() << "there is no ptxas";
  FILE *assembler =
      popen((ptxas + "-o /dev/null /dev/stdin -arch=sm_" + std::to_string(capability)).c_str(), "w");
  std::fputs(source.c_str(), assembler);
  EXPECT_EQ(pclose(assembler), 0) << capability;
}

class CudaDriver : public testing::Test {
 protected:
  void SetUp() override {
    mock = {};
    device = std::make_unique<Device>("cuda");
    resize({100, 320});
  }

  void TearDown() override {
    EXPECT_THAT(mock.context_stack, IsEmpty());
    image = result = {};
    device.reset();
    EXPECT_THAT(mock.broken_rules, IsEmpty());
    EXPECT_THAT(mock.allocations, IsEmpty());
    EXPECT_EQ(mock.live_handles, 0);
  }

  void resize(const Shape &shape) {
    image = device->allocate(dense_view(TW_U8, shape));
    result = device->allocate(dense_view(TW_U8, shape));
  }
  tw_status call() const { return staged(device->context(), &image.view(), &result.view()); }
  void use(int &stream) const { device->check(tw_context_set_cuda_stream(device->context(), &stream)); }
  std::string message() const { return tw_context_message(device->context()); }

  MockCuda &mock = mock_cuda();
  std::unique_ptr<Device> device;
  Array image, result;
  int streams[2] = {};
};

TEST_F(CudaDriver, ListsDevicesAndPrefersThem) {
  const DeviceInfo second = list_devices(TW_CUDA).devices.at(1);
  EXPECT_EQ(second.target, "cuda:1");
  EXPECT_EQ(second.driver, "CUDA 12.4, sm_86");
  EXPECT_EQ(Device("auto").info().target, "cuda:0");
}

TEST_F(CudaDriver, ADeviceThatIsTooOldIsUnavailableAndPassedOver) {
  for (const int capability : {35, 52, 60}) {
    mock.capabilities[0] = capability;
    const tw::Context old("cuda");
    EXPECT_EQ(old.status(), TW_UNAVAILABLE);
    EXPECT_THAT(old.message(), HasSubstr("and the kernels need 6.1 or later"));
    EXPECT_EQ(Device("auto").info().target, "cuda:1");
  }
  mock.capabilities[1] = 60;
  EXPECT_NE(Device("auto").info().kind, TW_CUDA);
  for (const int capability : {61, 70, 100}) {
    mock.capabilities[0] = capability;
    EXPECT_EQ(Device("auto").info().target, "cuda:0");
  }
}

TEST_F(CudaDriver, EachGenerationComparesHalvesWithItsOwnInstructions) {
  const std::map<int, std::vector<std::string>> marks = {{75, {".target sm_61", "0x80008000"}},
                                                         {86, {".target sm_80", "min.f16x2", "max.f16x2"}},
                                                         {90, {".target sm_90", "min.u16x2", "max.u16x2"}}};
  for (const auto &[capability, expected] : marks) {
    mock.capabilities[0] = capability;
    const tw::Context context("cuda");
    ASSERT_EQ(opened(context, &image.view(), &result.view()), TW_OK) << context.message();
    for (const std::string &mark : expected) EXPECT_THAT(mock.sources.back(), HasSubstr(mark));
    EXPECT_EQ(mock.sources.back().find("0x80008000") != std::string::npos, capability < 80);
    expect_to_assemble(mock.sources.back(), capability);
  }
}

TEST_F(CudaDriver, OnlyKernelsThatWaitAreLaunchedEarly) {
  for (const int capability : {86, 90}) {
    mock.capabilities[0] = capability;
    const tw::Context context("cuda");
    ASSERT_EQ(staged(context, &image.view(), &result.view()), TW_OK) << context.message();
    const std::string &source = mock.sources.back();
    const bool is_early = capability == 90;
    EXPECT_EQ(mock.launches.back().is_early, is_early);
    EXPECT_EQ(source.find("ld.global.nc") == std::string::npos, is_early);
    for (size_t entry = 0; (entry = source.find(".entry ", entry + 1)) != std::string::npos;)
      EXPECT_EQ(source.substr(source.find('{', entry)).starts_with("{\n\tgriddepcontrol.wait;"), is_early);
    expect_to_assemble(source, capability);
  }
}

TEST_F(CudaDriver, AutoRunsOnTheCpuWhatTheDriverCannotLoad) {
  mock.load_result = 222;
  const tw::Context automatic("auto");
  uint8_t pixels[] = {1, 2}, sums[2] = {};
  const tw_array input = tw::view(pixels, {1, 2}), output = tw::view(sums, {1, 2});
  ASSERT_EQ(staged(automatic, &input, &output), TW_OK) << automatic.message();
  EXPECT_THAT(sums, testing::ElementsAre(8 + 15, 15 + 15));
  EXPECT_EQ(staged(device->context(), &input, &output), TW_UNAVAILABLE);
  EXPECT_EQ(staged(automatic, &image.view(), &result.view()), TW_UNAVAILABLE);
}

TEST_F(CudaDriver, SaysWhenAnErrorIsForGood) {
  for (const int code : {700, 716, 719, 1}) {
    mock.synchronize_result = code;
    EXPECT_EQ(tw_context_synchronize(device->context()), TW_DEVICE_ERROR);
    EXPECT_EQ(message().find("until this process is started again") != std::string::npos, code != 1);
  }
}

TEST_F(CudaDriver, ARepeatedCallOnlyLaunchesOnTheCallersStream) {
  use(streams[0]);
  ASSERT_EQ(call(), TW_OK) << message();
  const MockCuda first = mock;
  for (int i = 0; i < 10; ++i) ASSERT_EQ(call(), TW_OK);
  EXPECT_EQ(mock.allocation_calls, first.allocation_calls);
  EXPECT_EQ(mock.synchronizations, first.synchronizations);
  EXPECT_EQ(mock.modules_loaded, 1);
  EXPECT_THAT(mock.launches, Each(Field(&MockCuda::Launch::stream, &streams[0])));
}

TEST_F(CudaDriver, ANewStreamWaitsForScratchInUse) {
  use(streams[0]);
  ASSERT_EQ(call(), TW_OK);
  use(streams[0]);
  use(streams[1]);
  EXPECT_THAT(mock.waiting_streams, testing::ElementsAre(&streams[1]));
}

TEST_F(CudaDriver, EvenAFirstCallCanBeCapturedAndItsScratchIsNeverFreed) {
  mock.capturing = &streams[0];
  use(streams[0]);
  ASSERT_EQ(call(), TW_OK) << message();
  mock.capturing = nullptr;
  const auto captured = mock.allocations;
  const Array kept[] = {image, result};
  resize({1000, 1024});
  ASSERT_EQ(call(), TW_OK);
  for (const auto &[address, allocation] : captured)
    EXPECT_EQ(mock.allocations.at(address).bytes, allocation.bytes);
}

// Host images of many sizes, each filled with its index, and results on the device.
class CudaBatch : public CudaDriver {
 protected:
  tw_status run(int count) {
    device->check(tw_context_set_threads(device->context(), 1));  // the mock has no lock
    for (int i = static_cast<int>(inputs.size()); i < count; ++i) {
      const Array &input = arrays.emplace_back(TW_U8, Shape{9 + i % 50, 17 + i % 70});
      std::memset(input.data<char>(), i, input.element_count());
      inputs.push_back(input.view());
      outputs.push_back(arrays.emplace_back(device->allocate(input.view())).view());
    }
    mock.launches.clear();
    mock.copies = mock.event_waits = mock.synchronizations = mock.allocation_calls = 0;
    return staged_batch(device->context(), count, inputs.data(), outputs.data());
  }

  void TearDown() override {
    arrays.clear();
    CudaDriver::TearDown();
  }

  std::vector<Array> arrays;
  std::vector<tw_array> inputs, outputs;
};

TEST_F(CudaBatch, IsOneCopyAndOneLaunchOfEachKernelAndDoesNotWaitForThem) {
  use(streams[0]);
  ASSERT_EQ(run(2), TW_OK) << message();
  EXPECT_EQ(mock.event_waits, 0);
  ASSERT_EQ(run(200), TW_OK) << message();
  for (const int count : {1, 7, 200}) {
    ASSERT_EQ(run(count), TW_OK) << message();
    EXPECT_THAT(mock.launches, testing::SizeIs(2));
    EXPECT_THAT(mock.launches, Each(Field(&MockCuda::Launch::stream, &streams[0])));
    EXPECT_EQ(mock.copies, 1);
    EXPECT_EQ(mock.event_waits, 1) << "for the batch before";
    EXPECT_EQ(mock.synchronizations + mock.allocation_calls, 0);
  }
}

TEST_F(CudaBatch, TheTableLeadsEachBlockToItsItemsMemory) {
  constexpr int count = 60;
  std::vector<std::vector<uint64_t>> tables;
  std::vector<unsigned> grids;
  mock.on_launch = [&](unsigned blocks, void **arguments) {
    const auto *rows = reinterpret_cast<const uint64_t *>(*static_cast<char **>(arguments[0]) +
                                                          *static_cast<int64_t *>(arguments[1]));
    ASSERT_EQ(*static_cast<int32_t *>(arguments[2]), count);
    // The prologue has the length of a row in bytes.
    const std::string &source = mock.sources.back(), mark = "%tw_other, %tw_half, ";
    const size_t place = tables.empty() ? source.find(mark) : source.rfind(mark);
    tables.emplace_back(rows, rows + count * std::stoul(source.substr(place + mark.size(), 9)) / 8);
    grids.push_back(blocks);
  };
  ASSERT_EQ(run(count), TW_OK) << message();
  ASSERT_EQ(tables.size(), 2);
  const auto row = [&](int kernel, int item) {
    return &tables[kernel][tables[kernel].size() / count * item];
  };
  const auto memories = [&](int kernel, int item, int number) {
    return std::vector(row(kernel, item) + TW_ROW_ARGUMENTS, row(kernel, item) + TW_ROW_ARGUMENTS + number);
  };
  uint64_t blocks = 0;
  for (int item = 0; item < count; ++item) {
    const uint64_t across = (inputs[item].shape[1] + 15) / 16, down = (inputs[item].shape[0] + 7) / 8;
    EXPECT_THAT(std::vector(row(1, item), row(1, item) + 3), testing::ElementsAre(blocks, across, down));
    blocks += across * down;
    EXPECT_THAT(memories(1, item, 2), testing::Contains(reinterpret_cast<uintptr_t>(outputs[item].data)));
    const auto holds_image = [&](uint64_t address) {
      return std::memcmp(reinterpret_cast<void *>(address), inputs[item].data, inputs[item].shape[1]) == 0;
    };
    EXPECT_THAT(memories(0, item, 3), testing::Contains(testing::Truly(holds_image))) << item;
    EXPECT_THAT(memories(0, item, 3), testing::Contains(testing::AnyOfArray(memories(1, item, 2))));
  }
  EXPECT_EQ(grids[1], blocks);
}

TEST_F(CudaBatch, NvidiasAssemblerTakesTheMergedKernels) {
  ASSERT_EQ(run(2), TW_OK) << message();
  ASSERT_THAT(mock.sources, testing::ElementsAre(HasSubstr("tw_table")));
  expect_to_assemble(mock.sources[0], 80);
}

TEST_F(CudaBatch, InACaptureEachItemIsACall) {
  mock.capturing = &streams[0];
  use(streams[0]);
  inputs = {image.view(), image.view()};
  outputs = {result.view(), arrays.emplace_back(device->allocate(result.view())).view()};
  ASSERT_EQ(run(2), TW_OK) << message();
  mock.capturing = nullptr;
  EXPECT_THAT(mock.launches, testing::SizeIs(4));
  EXPECT_EQ(mock.copies, 1) << "the generator's table";
}

TEST_F(CudaBatch, ExhaustedMemoryIsReportedAndTheNextBatchWorks) {
  ASSERT_EQ(run(0), TW_OK);
  mock.free_bytes = 10 << 20;  // for the pinned memory, and not for the arena
  EXPECT_EQ(run(3), TW_OUT_OF_MEMORY);
  EXPECT_THAT(message(), HasSubstr("item 0: out of memory: cuda:0"));
  mock.free_bytes = 100 << 20;
  EXPECT_EQ(run(3), TW_OK) << message();
}

TEST_F(CudaBatch, MemoryIsBoundedHoweverLongItIs) {
  mock.free_bytes = size_t{1} << 30;
  device = std::make_unique<Device>("cuda");
  const Array picture(TW_U8, {500, 1000});
  std::memset(picture.data<char>(), 1, picture.element_count());
  const Array written(TW_U8, picture.shape());
  inputs.assign(400, picture.view());
  outputs.assign(400, written.view());
  const size_t free_before = mock.free_bytes;
  ASSERT_EQ(run(400), TW_OK) << message();
  EXPECT_LT(free_before - mock.free_bytes, 200 << 20) << "of 600 MB that go through";
  EXPECT_LT(mock.launches.size(), 30);
}

TEST_F(CudaDriver, HostArraysCannotBeCaptured) {
  mock.capturing = &streams[0];
  use(streams[0]);
  image = Array(TW_U8, {100, 320});
  EXPECT_EQ(call(), TW_INVALID_ARGUMENT);
  EXPECT_THAT(message(), HasSubstr("cannot be captured"));
  mock.capturing = nullptr;
}

TEST_F(CudaDriver, ExhaustedMemoryIsReportedAndTheNextCallWorks) {
  mock.free_bytes = 1000;
  EXPECT_EQ(call(), TW_OUT_OF_MEMORY);
  EXPECT_THAT(message(), HasSubstr("out of memory: cuda:0"));
  EXPECT_THAT(mock.launches, IsEmpty());
  mock.free_bytes = 1000000;
  EXPECT_EQ(call(), TW_OK);
}

TEST_F(CudaDriver, CodeThatTheDriverCannotLoadIsUnavailable) {
  mock.load_result = 222;
  EXPECT_EQ(call(), TW_UNAVAILABLE);
  EXPECT_THAT(message(), HasSubstr("Mock GPU (CUDA 12.4, sm_86) cannot load a kernel"));
  mock.load_result = 0;
  EXPECT_EQ(call(), TW_OK);
}

TEST_F(CudaDriver, ShrinksItsOwnScheduleAndOptsInToSharedMemory) {
  mock.max_threads = 256;
  mock.default_shared_bytes = 64;
  ASSERT_EQ(call(), TW_OK) << message();
  EXPECT_EQ(mock.launches.front().threads, 256U);
  EXPECT_GT(mock.launches.back().shared_bytes, 64U);
}

TEST_F(CudaDriver, RefusesMemoryThatIsNotOnItsDevice) {
  const Array host(TW_U8, {100, 320});
  tw_array mislabelled = host.view();
  mislabelled.device = TW_CUDA;
  image = Array(mislabelled, nullptr);
  EXPECT_EQ(call(), TW_INVALID_ARGUMENT);
  EXPECT_THAT(message(), HasSubstr("is not CUDA memory"));
  image = Device("cuda:1").allocate(host.view());
  EXPECT_EQ(call(), TW_INVALID_ARGUMENT);
  EXPECT_EQ(message(), "image is on cuda:1, but the call runs on cuda:0");
  EXPECT_THAT(mock.launches, IsEmpty());
}

}  // namespace
}  // namespace tilewright

// Runs a grid on the host: one workgroup at a time, with a fibre for each thread if they meet.
//
// Each lane runs as far as it can before the next starts, and so does each wave. That is as far
// from lockstep as can be, so a missing barrier shows.

#include <algorithm>
#include <cstring>

#include "double.h"

uint32_t workitem_x asm("workitem.id.x");
uint32_t workgroup_x asm("workgroup.id.x");
uint32_t workgroup_y asm("workgroup.id.y");
uint32_t workgroup_z asm("workgroup.id.z");

namespace {

constexpr size_t MAX_THREADS = 1024;
// The odd cache line keeps the stacks' tops from competing for one set of the cache.
constexpr size_t STACK_BYTES = (256 << 10) + 64;

enum class State { Ready, AtExchange, AtBarrier, Done };

struct Lane {
  void* stack_pointer;
  State state;
  uint32_t offer;
};

alignas(64) char stacks[MAX_THREADS][STACK_BYTES];
Lane lanes[MAX_THREADS];
void* scheduler;
const HostCode* code;
char* kernarg;
uint32_t wave_size;
// What the running wave's lanes offered at their last exchange; 0 from a lane that was not there.
uint32_t offers[64];
uint64_t votes;

// `swapcontext` makes a system call, and a large launch switches 10^9 times.
__attribute__((naked, noinline)) void switch_stack(void** /* save */, void* /* resume */) {
  asm("push %rbp; push %rbx; push %r12; push %r13; push %r14; push %r15;"
      "mov %rsp, (%rdi); mov %rsi, %rsp;"
      "pop %r15; pop %r14; pop %r13; pop %r12; pop %rbx; pop %rbp;"
      "pop %rax; jmp *%rax");
}

void suspend(State state, uint32_t offer = 0) {
  Lane& lane = lanes[workitem_x];
  lane.state = state;
  lane.offer = offer;
  switch_stack(&lane.stack_pointer, scheduler);
}

void run_lane() {
  code->run_threads(kernarg, workitem_x, workitem_x + 1);
  suspend(State::Done);
}

// Runs a wave until each of its lanes is at a barrier or done.
void run_wave(uint32_t first, uint32_t end) {
  for (bool exchanges = true; exchanges;) {
    for (uint32_t thread = first; thread < end; thread++) {
      if (lanes[thread].state != State::Ready) continue;
      workitem_x = thread;
      switch_stack(&scheduler, lanes[thread].stack_pointer);
    }
    exchanges = false;
    votes = 0;
    memset(offers, 0, sizeof offers);
    for (uint32_t thread = first; thread < end; thread++) {
      Lane& lane = lanes[thread];
      if (lane.state != State::AtExchange) continue;
      offers[thread - first] = lane.offer;
      votes |= uint64_t(lane.offer != 0) << (thread - first);
      lane.state = State::Ready;
      exchanges = true;
    }
  }
}

void run_fibres(uint32_t threads) {
  for (uint32_t thread = 0; thread < threads; thread++) {
    // Six registers, where to start, and the place of a return address.
    void** frame = reinterpret_cast<void**>(stacks[thread] + STACK_BYTES) - 8;
    frame[6] = reinterpret_cast<void*>(&run_lane);
    lanes[thread] = {frame, State::Ready, 0};
  }
  for (uint32_t waiting = threads; waiting > 0;) {
    for (uint32_t first = 0; first < threads; first += wave_size) {
      run_wave(first, std::min(first + wave_size, threads));
    }
    waiting = 0;
    for (uint32_t thread = 0; thread < threads; thread++) {
      if (lanes[thread].state != State::AtBarrier) continue;
      lanes[thread].state = State::Ready;
      waiting++;
    }
    REQUIRE(waiting == 0 || waiting == threads);
  }
}

}  // namespace

void barrier() asm("amdgcn.s.barrier");
void barrier() { suspend(State::AtBarrier); }

void wave_barrier() asm("amdgcn.wave.barrier");
void wave_barrier() { suspend(State::AtExchange); }

uint32_t permute(uint32_t address, uint32_t value) asm("amdgcn.ds.bpermute");
uint32_t permute(uint32_t address, uint32_t value) {
  suspend(State::AtExchange, value);
  return offers[address / 4 & (wave_size - 1)];
}

uint32_t move_in_row(uint32_t, uint32_t value, uint32_t control) asm("amdgcn.update.dpp.i32");
uint32_t move_in_row(uint32_t, uint32_t value, uint32_t control) {
  uint32_t lane = workitem_x % wave_size;
  bool is_quad_permutation = control <= 0xff, is_rotation = control > 0x120 && control <= 0x12f;
  REQUIRE(is_quad_permutation || is_rotation);
  if (is_rotation) return permute(4 * ((lane & ~15) | ((lane - control) & 15)), value);
  return permute(4 * ((lane & ~3) | (control >> 2 * (lane & 3) & 3)), value);
}

// Only the mode with three masks of five bits.
uint32_t swizzle(uint32_t value, uint32_t pattern) asm("amdgcn.ds.swizzle");
uint32_t swizzle(uint32_t value, uint32_t pattern) {
  REQUIRE(pattern < 0x8000);
  uint32_t lane = workitem_x % wave_size;
  uint32_t within = ((lane & pattern) | pattern >> 5) ^ pattern >> 10;
  return permute(4 * ((lane & ~31) | (within & 31)), value);
}

extern "C" uint64_t ballot(bool vote) {
  suspend(State::AtExchange, vote);
  return votes;
}

uint32_t meet_wave() {
  suspend(State::AtExchange);
  return workitem_x % wave_size;
}

void run_grid(const HostCode& kernel, char* arguments, dim3 grid, uint32_t threads, uint32_t wave) {
  code = &kernel;
  kernarg = arguments;
  wave_size = wave;
  for (workgroup_z = 0; workgroup_z < grid.z; workgroup_z++) {
    for (workgroup_y = 0; workgroup_y < grid.y; workgroup_y++) {
      for (workgroup_x = 0; workgroup_x < grid.x; workgroup_x++) {
        memset(kernel.lds_start, 0xcd, kernel.lds_end - kernel.lds_start);
        if (kernel.meets) {
          run_fibres(threads);
        } else {
          kernel.run_threads(kernarg, 0, threads);
        }
      }
    }
  }
}

/* The threads of one block. Each runs until it ends or must wait for others, so that it gets as far
 * ahead of them as barriers allow. Only a thread that waits keeps a fiber to itself. */
#include "emulator.h"
#include "fiber.h"

#include <algorithm>

uint3 threadIdx;

namespace emulator
{
thread_local bool in_kernel;

namespace
{
constexpr int most_threads = 1024;
constexpr int no_lane = -1;

struct thread {
    uint3 index;
    fiber *stack;
    unsigned mask; /* of the lanes that it waits for */
    int source_lane;
    uint64_t offered, received;
};

struct warp {
    unsigned live, waiting;
};

struct barrier {
    int waiting, votes;
    const char *file;
    int line;
};

thread threads[most_threads], *running;
warp warps[most_threads / warpSize];
barrier block_barrier;
int live_count;
bool threads_met;
const std::function<void()> *kernel;

thread *ready[most_threads], *at_barrier[most_threads];
fiber *idle[most_threads], host;
int ready_count, idle_count;

void run_threads();

/* Leaves the last `count` that became ready as they are, reverses them or shuffles them. */
void vary_order(int count)
{
    thread **first = ready + ready_count - count;
    const uint32_t kind = random_below(3);
    if (kind == 1)
        std::reverse(first, first + count);
    for (int i = 1; kind == 2 && i < count; i++)
        std::swap(first[i], first[random_below(i + 1)]);
}

void release_barrier_if_complete()
{
    if (block_barrier.waiting == 0 || block_barrier.waiting < live_count)
        return;
    for (int i = 0; i < live_count; i++) {
        at_barrier[i]->received = block_barrier.votes;
        ready[ready_count++] = at_barrier[i];
    }
    vary_order(live_count);
    block_barrier = {};
}

void release_lanes_if_complete(ptrdiff_t warp_index, unsigned mask)
{
    warp &group = warps[warp_index];
    thread *lanes = threads + warp_index * warpSize;
    const unsigned present = mask & group.live;
    if (present & ~group.waiting)
        return;
    unsigned votes = 0;
    for (unsigned rest = present; rest; rest &= rest - 1) {
        const int lane = __builtin_ctz(rest);
        if (lanes[lane].mask != mask)
            return;
        votes |= unsigned(lanes[lane].offered != 0) << lane;
    }
    for (unsigned rest = present; rest; rest &= rest - 1) {
        thread &one = lanes[__builtin_ctz(rest)];
        if (one.source_lane == no_lane)
            one.received = votes;
        else if (present >> one.source_lane & 1)
            one.received = lanes[one.source_lane].offered;
        else
            one.received = random_below(UINT32_MAX);
        ready[ready_count++] = &one;
    }
    vary_order(__builtin_popcount(present));
    group.waiting &= ~present;
}

/* As on a GPU, those that wait stop counting on a thread that has ended. */
void end_thread()
{
    const ptrdiff_t warp_index = (running - threads) / warpSize;
    warp &group = warps[warp_index];
    group.live &= ~(1u << lane());
    live_count--;
    for (unsigned rest = group.waiting; rest; rest &= (rest - 1) & group.waiting)
        release_lanes_if_complete(warp_index,
                                  threads[warp_index * warpSize + __builtin_ctz(rest)].mask);
    release_barrier_if_complete();
}

void take_next_thread()
{
    if (ready_count == 0)
        fail("a barrier or a warp's exchange waits for threads that can't reach it");
    running = ready[--ready_count];
    threadIdx = running->index;
}

void switch_to_running(fiber *from)
{
    if (!running->stack)
        running->stack = idle_count > 0 ? idle[--idle_count] : new_fiber(run_threads);
    if (running->stack != from)
        switch_fiber(from, running->stack);
}

void run_threads()
{
    for (fiber *self = running->stack;;) {
        (*kernel)();
        end_thread();
        if (live_count > 0)
            take_next_thread();
        if (live_count > 0 && !running->stack) {
            running->stack = self;
        } else {
            idle[idle_count++] = self;
            switch_fiber(self, live_count > 0 ? running->stack : &host);
        }
    }
}

uint64_t wait_for_others()
{
    fiber *self = running->stack;
    threads_met = true;
    take_next_thread();
    switch_to_running(self);
    return running->received;
}
} // namespace

int lane()
{
    return int(running - threads) % warpSize;
}

int meet_block(bool vote, const char *file, int line)
{
    barrier &met = block_barrier;
    if (met.waiting > 0 && (met.line != line || (met.file != file && strcmp(met.file, file) != 0)))
        fail("threads wait at different barriers, %s:%d and %s:%d", met.file, met.line, file, line);
    at_barrier[met.waiting] = running;
    met = {met.waiting + 1, met.votes + vote, file, line};
    release_barrier_if_complete();
    return int(wait_for_others());
}

uint64_t exchange(unsigned mask, uint64_t value, int source_lane)
{
    if (!(mask >> lane() & 1))
        fail("lane %d is not in its own mask %#x", lane(), mask);
    running->mask = mask;
    running->offered = value;
    running->source_lane = source_lane;
    const ptrdiff_t warp_index = (running - threads) / warpSize;
    warps[warp_index].waiting |= 1u << lane();
    release_lanes_if_complete(warp_index, mask);
    return wait_for_others();
}

unsigned ballot(unsigned mask, bool vote)
{
    return exchange(mask, vote, no_lane);
}

bool run_block(const std::function<void()> &body)
{
    kernel = &body;
    threads_met = false;
    for (unsigned z = 0; z < blockDim.z; z++) {
        for (unsigned y = 0; y < blockDim.y; y++) {
            for (unsigned x = 0; x < blockDim.x; x++, live_count++) {
                threads[live_count].index = {x, y, z};
                threads[live_count].stack = nullptr;
                warps[live_count / warpSize].live |= 1u << live_count % warpSize;
                ready[ready_count++] = &threads[live_count];
            }
        }
    }
    vary_order(live_count);
    in_kernel = true;
    take_next_thread();
    switch_to_running(&host);
    in_kernel = false;
    return threads_met;
}
} // namespace emulator

#pragma once

namespace jitinject {

// Asks for huge pages under the next 60 MiB that the calling thread gets from malloc. They are
// faulted in and freed in an eighth of the time of as many small pages. But a heap then takes whole
// huge pages and keeps what is freed, which only a job that fills tens of megabytes can afford.
// A thread's later calls do nothing.
void put_heap_in_huge_pages();

}  // namespace jitinject

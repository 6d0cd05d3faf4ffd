// SPDX-License-Identifier: LGPL-2.1-or-later
// Entry points: streams and events. All work is done by the time that its call returns.
#include "api.h"
#include "driver.h"

namespace cf::emulated {

Status cuStreamCreate(Stream** stream, unsigned /*flags*/) {
    return Driver::call(__func__, [&](Driver& driver) {
        *stream = driver.streams.add({&driver.healthy_context()});
    });
}

Status cuStreamDestroy_v2(Stream* stream) {
    return Driver::release(__func__, [&](Driver& driver) { driver.streams.remove(stream); });
}

Status cuStreamQuery(Stream* stream) {
    return Driver::call(__func__, [&](Driver& driver) { driver.check_stream(stream); });
}

Status cuStreamSynchronize(Stream* stream) {
    return Driver::call(__func__, [&](Driver& driver) {
        driver.check_stream(stream);
        driver.note_wait();
    });
}

Status cuStreamWaitEvent(Stream* stream, Event* event, unsigned /*flags*/) {
    return Driver::call(__func__, [&](Driver& driver) {
        driver.check_stream(stream);
        driver.events.at(event);
    });
}

Status cuEventCreate(Event** event, unsigned /*flags*/) {
    return Driver::call(__func__, [&](Driver& driver) {
        driver.healthy_context();
        *event = driver.events.add({});
    });
}

Status cuEventDestroy_v2(Event* event) {
    return Driver::release(__func__, [&](Driver& driver) { driver.events.remove(event); });
}

Status cuEventRecord(Event* event, Stream* stream) {
    return Driver::call(__func__, [&](Driver& driver) {
        driver.check_stream(stream);
        driver.events.at(event).recorded = std::chrono::steady_clock::now();
    });
}

Status cuEventQuery(Event* event) {
    return Driver::call(__func__, [&](Driver& driver) { driver.events.at(event); });
}

Status cuEventSynchronize(Event* event) {
    return Driver::call(__func__, [&](Driver& driver) {
        driver.events.at(event);
        driver.note_wait();
    });
}

Status cuEventElapsedTime(float* milliseconds, Event* start, Event* end) {
    return Driver::call(__func__, [&](Driver& driver) {
        const auto elapsed = driver.events.at(end).recorded - driver.events.at(start).recorded;
        *milliseconds = std::chrono::duration<float, std::milli>(elapsed).count();
    });
}

} // namespace cf::emulated

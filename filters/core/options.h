// SPDX-License-Identifier: LGPL-2.1-or-later
// The members of an algorithm's Params under the names that users know. Every front end builds its
// options from these rows, and each default is read from the Params themselves.
#pragma once

#include "filters/core/status.h"

namespace cf {

// The default of a real option that may be left out. It is whole, so FFmpeg can name it.
constexpr double not_given = -0x1p63;

// A value with a name.
struct Choice {
    const char* name = nullptr;
    const char* help = nullptr;
    double value = 0;

    constexpr Choice() = default;
    template <class Value>
    constexpr Choice(const char* its_name, const char* its_help, Value its_value)
        : name(its_name), help(its_help), value(static_cast<double>(its_value)) {}
};

struct Option {
    enum class Type {
        integer,
        real,
        flag,
        text,
        colour, // text; a front end may turn the names that it knows into 0xRRGGBB
        format, // an integer, in the front end's own numbering of formats
    };
    static constexpr int max_choices = 4;

    const char* name;
    const char* help;
    Type type;
    bool is_fixed = false; // once a stream has begun

    double initial = 0;
    double low = 0;
    double high = 0;
    Choice choices[max_choices + 1] = {}; // ended by one with no name
    void (*set)(void* params, double value) = nullptr;

    // In place of the five above, for text.
    const char* initial_text = nullptr;
    int (*parse)(void* params, const char* text, const Log& log) = nullptr;

    constexpr Option fixed() const {
        Option option = *this;
        option.is_fixed = true;
        return option;
    }
    constexpr Option as(Type other) const {
        Option option = *this;
        option.type = other;
        return option;
    }
    template <int N>
    constexpr Option naming(const Choice (&named)[N]) const {
        static_assert(N <= max_choices);
        Option option = *this;
        for (int i = 0; i < N; i++)
            option.choices[i] = named[i];
        return option;
    }
};

namespace detail {

template <class Params, class Value>
Params owner_of(Value Params::*);

constexpr Option::Type type_of(double /*value*/) {
    return Option::Type::real;
}
template <class Integer>
constexpr Option::Type type_of(Integer /*value*/) {
    return Option::Type::integer;
}

} // namespace detail

template <auto member>
constexpr Option number_option(const char* name, const char* help, double low, double high) {
    using Params = decltype(detail::owner_of(member));
    auto initial = Params{}.*member;
    return {.name = name,
            .help = help,
            .type = detail::type_of(initial),
            .initial = static_cast<double>(initial),
            .low = low,
            .high = high,
            .set = [](void* params, double value) {
                static_cast<Params*>(params)->*member = static_cast<decltype(initial)>(value);
            }};
}

template <auto member>
constexpr Option flag_option(const char* name, const char* help) {
    return number_option<member>(name, help, 0, 1).as(Option::Type::flag);
}

// For an enumeration that counts from 0.
template <auto member, int N>
constexpr Option choice_option(const char* name, const char* help, const Choice (&choices)[N]) {
    return number_option<member>(name, help, 0, N - 1).naming(choices);
}

// `initial` spells what Params start with.
template <class Params, int (*parse)(Params&, const char*, const Log&)>
constexpr Option text_option(const char* name, const char* help, const char* initial) {
    return {.name = name,
            .help = help,
            .type = Option::Type::text,
            .initial_text = initial,
            .parse = [](void* params, const char* text, const Log& log) {
                return parse(*static_cast<Params*>(params), text, log);
            }};
}

} // namespace cf

// SPDX-License-Identifier: LGPL-2.1-or-later
#include "bindings/c/options.h"

#include <algorithm>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>

#include <strings.h>

#include "bindings/c/colour_names.h"
#include "bindings/c/formats.h"

namespace cf::api {
namespace {

// Numbers have a decimal point, whatever the application's locale.
class PlainLocale {
public:
    PlainLocale() {
        static const auto plain = newlocale(LC_ALL_MASK, "C", nullptr);
        earlier_ = uselocale(plain);
    }
    PlainLocale(const PlainLocale&) = delete;
    PlainLocale& operator=(const PlainLocale&) = delete;
    ~PlainLocale() { uselocale(earlier_); }

private:
    locale_t earlier_;
};

std::string as_hex_if_named(const char* text) {
    const std::string entry = std::string(" ") + text + "=";
    const char* const found = strcasestr(colour_names, entry.c_str());
    return found ? std::string(found + entry.size(), 6) : text;
}

int set_format(const Option& option, const char* text, void* params, const Log& log) {
    std::string names = "none";
    double value = std::strcmp(text, "none") == 0 ? option.initial : NAN;
    for (const NamedFormat& format : named_formats) {
        names += std::string(", ") + format.name;
        if (std::strcmp(text, format.name) == 0)
            value = static_cast<double>(&format - named_formats);
    }
    if (std::isnan(value))
        return log.refuse("%s is '%s'. Give one of: %s.\n", option.name, text, names.c_str());
    option.set(params, value);
    return 0;
}

// NaN for text that is none.
double value_of(const Option& option, const char* text) {
    for (const Choice* choice = option.choices; choice->name; choice++)
        if (std::strcmp(text, choice->name) == 0)
            return choice->value;
    constexpr const char* flags[] = {"false", "true", "no", "yes", "off", "on"};
    for (int i = 0; option.type == Option::Type::flag && i < int{std::size(flags)}; i++)
        if (strcasecmp(text, flags[i]) == 0)
            return i % 2;
    char* end = nullptr;
    const double value = std::strtod(text, &end);
    const bool fits = option.type == Option::Type::real || value == std::floor(value);
    return end != text && *end == '\0' && fits ? value : NAN;
}

int refuse_value(const Option& option, const char* text, const Log& log) {
    std::string names;
    int count = 0;
    for (; option.choices[count].name; count++)
        names += std::string(", ") + option.choices[count].name;
    if (count > 1)
        return log.refuse("%s is '%s'. Give one of:%s.\n", option.name, text, names.c_str() + 1);
    return log.refuse("%s is '%s'. Give a %snumber from %g to %g%s%s.\n", option.name, text,
                      option.type == Option::Type::real ? "" : "whole ", option.low, option.high,
                      count > 0 ? ", or " : "", count > 0 ? option.choices[0].name : "");
}

} // namespace

const Option* find_option(std::span<const Option> options, const char* name, const Log& log) {
    for (const Option& option : options)
        if (std::strcmp(name, option.name) == 0)
            return &option;
    std::string names;
    for (const Option& option : options)
        names += std::string(", ") + option.name;
    log.refuse("There is no option '%s'. The options are:%s.\n", name, names.c_str() + 1);
    return nullptr;
}

int set_option(const Option& option, const char* text, void* params, const Log& log) {
    const PlainLocale locale;
    if (option.type == Option::Type::colour && text)
        return option.parse(params, as_hex_if_named(text).c_str(), log);
    if (option.parse)
        return option.parse(params, text ? text : option.initial_text, log);
    if (option.type == Option::Type::format && text)
        return set_format(option, text, params, log);
    const double value = text ? value_of(option, text) : option.initial;
    if (!(value >= option.low && value <= option.high))
        return refuse_value(option, text, log);
    option.set(params, value);
    return 0;
}

} // namespace cf::api

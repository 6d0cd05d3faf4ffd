// SPDX-License-Identifier: LGPL-2.1-or-later
#pragma once

#include <iterator>
#include <map>
#include <span>
#include <sstream>
#include <string>
#include <string_view>
#include <vector>

namespace cf::embedder {

// Words of the form name=value.
class Arguments {
public:
    explicit Arguments(std::span<char*> words) {
        for (const std::string_view word : words) {
            const size_t sign = word.find('=');
            values_.emplace(word.substr(0, sign), word.substr(sign + 1));
        }
    }

    [[nodiscard]] const std::string& text(const std::string& name) const {
        return values_.at(name);
    }
    [[nodiscard]] int number(const std::string& name) const { return std::stoi(text(name)); }
    [[nodiscard]] std::vector<int> numbers(const std::string& name) const {
        std::istringstream stream(text(name));
        return {std::istream_iterator<int>(stream), {}};
    }

private:
    std::map<std::string, std::string> values_;
};

} // namespace cf::embedder

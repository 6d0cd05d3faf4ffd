// blockmatch_cuda: the launches.
#include "filters/avfilter/cuda_filter.h"
#include "filters/blockmatch/blockmatch.h"
#include "filters/blockmatch/math/tile.h"
#include "filters/blockmatch/windows.h"

CF_DECLARE_PTX(blockmatch_passes)
CF_DECLARE_PTX(blockmatch_search)

namespace cf::blockmatch {
namespace {

class CudaBackend {
public:
    template <class T>
    struct Buffer : DeviceBuffer<T> {
        explicit Buffer(const CudaBackend& backend) : DeviceBuffer<T>(backend.device_) {}
    };

    explicit CudaBackend(const CudaFilter& filter) : device_(filter.device()) {}

    int prepare(const Geometry& picture, const Settings& /*settings*/, size_t workspace_bytes) {
        CF_TRY(module_.load(blockmatch_passes_ptx()));
#define CF_FIND(name, Pass) CF_TRY(module_.find(#name, name##_));
        CF_BLOCKMATCH_PASSES(CF_FIND)
        CF_TRY(module_.find("blockmatch_sum_columns", sum_columns_));
        CF_TRY(module_.find("blockmatch_sum_rows", sum_rows_));
        CF_TRY(search_module_.load(blockmatch_search_ptx()));
        CF_TRY(search_module_.find("blockmatch_search_narrow", narrow_));
        CF_TRY(search_module_.find("blockmatch_search_bytes", bytes_));
        CF_TRY(search_module_.find("blockmatch_search_wide", wide_));
        CF_TRY(search_module_.find("blockmatch_search_bytes_few", bytes_few_));
        CF_TRY(search_module_.find("blockmatch_search_wide_few", wide_few_));
        CF_TRY(search_module_.find("blockmatch_search_narrow_clipped", narrow_clipped_));
        CF_TRY(search_module_.find("blockmatch_search_clipped", clipped_));
        CF_TRY(search_module_.find("blockmatch_search_nodata", nodata_));
        return tables_.reserve(max(2 * area(picture.width + 1, picture.height + 1),
                                   workspace_bytes / sizeof(Moments) + 1));
    }

#define CF_EACH(name, Pass)                                                                        \
    int each(int width, int height, const Pass& pass) const {                                      \
        return device_.launch(name##_, {ceil_div(width, warp_size), ceil_div(height, pass_rows)},  \
                              {warp_size, pass_rows}, {pass, width, height});                      \
    }
    CF_BLOCKMATCH_PASSES(CF_EACH)

    int search(const Search& search, int min_block) const {
        Integrals integrals{};
        CF_TRY(integrate(search, integrals));
        const int width = window_side(search.radius, max_window_side);
        return for_each_part(
            search, min_block, width,
            [&](const Search& sized) { return window_height(sized, width); },
            [&](const Search& part) { return search_window(part, integrals); });
    }

    void* workspace() const {
        return tables_.data();
    }
    int download(const void* from, void* to, size_t bytes) const {
        return device_.download(from, to, bytes);
    }

private:
    // A search kernel, and the shape that it was compiled for.
    struct Searcher {
        Kernel<TileArgs> kernel;
        ThreadShape shape;
    };
    Searcher whole_searcher(const Search& search, int offsets) const {
        if (offsets <= few_offsets)
            return search.bits == 8 ? Searcher{bytes_few_, few_bytes_shape}
                                    : Searcher{wide_few_, few_wide_shape};
        if (search.bits != 8)
            return {wide_, wide_shape};
        return {is_narrow(search.bits, search.block) ? narrow_ : bytes_, bytes_shape};
    }
    Searcher clipped_searcher(const Search& search) const {
        return is_narrow(search.bits, search.block) ? Searcher{narrow_clipped_, partial_bytes_shape}
                                                    : Searcher{clipped_, partial_shape};
    }
    Searcher nodata_searcher() const {
        return {nodata_, partial_shape};
    }

    // The tallest window whose scores fit in shared memory.
    int window_height(const Search& search, int width) const {
        int height = width;
        const auto fits = [&](const Searcher& searcher) {
            return lay_out_tile(width, height, search.block, searcher.shape).end <= max_tile_bytes;
        };
        while (!fits(whole_searcher(search, width * height)) || !fits(clipped_searcher(search)) ||
               (search.may_have_gaps && !fits(nodata_searcher())))
            height = window_side(search.radius, height - 2);
        return height;
    }

    // The rows that a launch covers.
    struct Bands {
        int top;
        int bottom;
        int rows;
    };
    static Bands cell_bands(const Search& search) {
        return {0, search.first.height, search.cell};
    }

    // For whole blocks. A taller tile spends less of its time on the rows above it, but the GPU
    // needs many. Twelve for each multiprocessor are whole rounds, if it holds three, four or six.
    Bands tall_bands(const Search& search) const {
        const int top = search.block / 2 + max(-search.window.top, 0);
        const int bottom =
            search.first.height - search.block / 2 - max(search.window.bottom - 1, 0);
        if (search.centres.data || search.may_have_gaps || bottom <= top)
            return cell_bands(search);
        const int bands =
            max(12 * device_.multiprocessors() / ceil_div(search.first.width, tile_columns), 1);
        return {top, bottom, clamp(ceil_div(bottom - top, bands), search.cell, max_cell_side)};
    }

    int integrate(const Search& search, Integrals& integrals) const {
        const int width = search.first.width;
        const int height = search.first.height;
        integrals.first.table = tables_.plane(width + 1);
        integrals.second.table = {integrals.first.table.row(height + 1), width + 1};
        const IntegrateArgs args{{search.first, search.second},
                                 {integrals.first.table, integrals.second.table}};
        CF_TRY(device_.launch(sum_rows_, {ceil_div(height, rows_per_block), 2},
                              {warp_size, rows_per_block}, args));
        return device_.launch(sum_columns_, {ceil_div(width + 1, warp_size), 2},
                              {warp_size, column_segments}, args);
    }

    int search_window(const Search& search, const Integrals& integrals) const {
        const int width = search.window.width();
        const int height = search.window.height();
        const auto launch = [&](const Searcher& searcher, const Bands& bands) {
            const TileLayout layout = lay_out_tile(width, height, search.block, searcher.shape);
            return device_.launch(searcher.kernel,
                                  {ceil_div(bands.bottom - bands.top, bands.rows),
                                   ceil_div(search.first.width, searcher.shape.columns)},
                                  {layout.threads},
                                  {search, integrals, layout, bands.top, bands.rows}, layout.end);
        };
        CF_TRY(launch(whole_searcher(search, width * height), tall_bands(search)));
        CF_TRY(launch(clipped_searcher(search), cell_bands(search)));
        return search.may_have_gaps ? launch(nodata_searcher(), cell_bands(search)) : 0;
    }

    const Device& device_;
    Module module_{device_}, search_module_{device_};
// NOLINTNEXTLINE(bugprone-macro-parentheses): a type takes none
#define CF_MEMBER(name, Pass) Kernel<PassArgs<Pass>> name##_;
    CF_BLOCKMATCH_PASSES(CF_MEMBER)
    Kernel<IntegrateArgs> sum_columns_, sum_rows_;
    Kernel<TileArgs> narrow_, bytes_, wide_, bytes_few_, wide_few_, narrow_clipped_, clipped_,
        nodata_;
    DeviceBuffer<Moments> tables_{device_};
};

} // namespace

using BlockmatchCuda = Blockmatch<CudaFilter, CudaBackend>;

} // namespace cf::blockmatch

CF_DEFINE_FILTER(blockmatch_cuda, cf::blockmatch::BlockmatchCuda,
                 "Measure dense displacement by block matching, using CUDA.",
                 cf::blockmatch::filter_flags);

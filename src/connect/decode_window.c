/* `column.over(window)`. */
#include "connect/decode.h"

typedef Pb__Expression__Window__WindowFrame FrameMessage;
typedef Pb__Expression__Window__WindowFrame__FrameBoundary BoundMessage;

static FsStatus decode_bound(Decoder *decoder, const BoundMessage *message, BoundKind unbounded, FrameBound *out,
                             FsError *err) {
    switch (message ? message->boundary_case : 0) {
    case PB__EXPRESSION__WINDOW__WINDOW_FRAME__FRAME_BOUNDARY__BOUNDARY_CURRENT_ROW:
        out->kind = BOUND_CURRENT_ROW;
        return FS_OK;
    case PB__EXPRESSION__WINDOW__WINDOW_FRAME__FRAME_BOUNDARY__BOUNDARY_UNBOUNDED: out->kind = unbounded; return FS_OK;
    case PB__EXPRESSION__WINDOW__WINDOW_FRAME__FRAME_BOUNDARY__BOUNDARY_VALUE:
        out->kind = BOUND_FOLLOWING;
        return decode_expr(decoder, message->value, &out->distance, err);
    default: return fail_invalid_plan(err, "A window frame lacks a bound.");
    }
}

static FsStatus decode_frame(Decoder *decoder, const FrameMessage *frame, WindowSpec *spec, FsError *err) {
    switch (frame->frame_type) {
    case PB__EXPRESSION__WINDOW__WINDOW_FRAME__FRAME_TYPE__FRAME_TYPE_ROW: spec->unit = FRAME_ROWS; break;
    case PB__EXPRESSION__WINDOW__WINDOW_FRAME__FRAME_TYPE__FRAME_TYPE_RANGE: spec->unit = FRAME_RANGE; break;
    default: return fail_invalid_plan(err, "A window frame is neither of rows nor a range.");
    }
    FS_TRY(decode_bound(decoder, frame->lower, BOUND_UNBOUNDED_PRECEDING, &spec->lower, err));
    return decode_bound(decoder, frame->upper, BOUND_UNBOUNDED_FOLLOWING, &spec->upper, err);
}

FsStatus decode_window(Decoder *decoder, const Pb__Expression__Window *message, const Expr **out, FsError *err) {
    WindowSpec *spec = arena_new(decoder->arena, WindowSpec);
    Expr *over = expr_new(decoder->arena, EXPR_OVER);
    over->over = spec;
    *out = over;
    FS_TRY(decode_exprs(decoder, &message->window_function, 1, &over->args, err));
    FS_TRY(decode_exprs(decoder, message->partition_spec, message->n_partition_spec, &spec->partition, err));
    for (size_t i = 0; i < message->n_order_spec; i++) {
        const Expr *key;
        FS_TRY(decode_sort_key(decoder, message->order_spec[i], &key, err));
        list_push(decoder->arena, &spec->order, key);
    }
    return message->frame_spec ? decode_frame(decoder, message->frame_spec, spec, err) : FS_OK;
}

/* probe('what', ...) uses <ferry/mex.h> in the way that `what` names. */
#include <ferry/mex.h>
#include <setjmp.h>

/* Left behind on purpose, to ask later whether they are still alive. */
static ferry_view array;
static ferry_texture texture;
static ferry_pipeline *pipeline;

static ferry_status copy_stage(ferry_view dst, ferry_view src, ferry_stream stream, void *user) {
    return ferry_copy(dst, src, stream);
}

static void create_all(void *unused) {
    array = ferry_alloc(FERRY_F32, FERRY_SHAPE(512, 512), FERRY_COL_MAJOR, FERRY_AUTO);
    const ferry_view result = ferry_alloc(FERRY_F32, array.shape, FERRY_COL_MAJOR, FERRY_HOST);
    ferry_mex_check(ferry_fill(array, 3, NULL));
    ferry_mex_check(ferry_texture_create(&texture, array, NULL));
    ferry_mex_check(
        ferry_pipeline_create(&pipeline, copy_stage, NULL, &(ferry_pipeline_options){.depth = 1}));
    ferry_mex_check(ferry_pipeline_push(pipeline, result, array));
}

static void report_alive(const ferry_mex_call *call) {
    bool *alive = ferry_mex_output(call, 0, FERRY_BOOL, FERRY_SHAPE(1, 2)).data;
    const ferry_view zero =
        ferry_wrap(&(float){0}, FERRY_F32, FERRY_SHAPE(), FERRY_COL_MAJOR, FERRY_HOST);
    alive[0] = ferry_read_only(array).status == FERRY_OK;
    alive[1] =
        ferry_texture_update(texture, ferry_broadcast(zero, texture.shape), NULL) == FERRY_OK;
}

static void create_and_jump(void *target) {
    create_all(NULL);
    longjmp(*(jmp_buf *)target, 1);
}

static void say_goodbye(void) { mexPrintf("goodbye"); }

static void do_nothing(void *unused) {}

/* As an interpreter might, whose errors do not unwind the stack. */
static void jump_out_and_come_back(const ferry_mex_call *call) {
    static jmp_buf target;
    if (!setjmp(target)) ferry_run_scope_(create_and_jump, &target);
    ferry_run_scope_(do_nothing, NULL);
    report_alive(call);
}

static void echo(const ferry_mex_call *call) {
    const ferry_view in = ferry_mex_input(call, 1, (ferry_dtype)ferry_mex_scalar(call, 2),
                                          (int)ferry_mex_scalar(call, 3));
    ferry_mex_check(ferry_copy(ferry_mex_output(call, 0, in.dtype, in.shape), in, NULL));
    ferry_mex_check(
        ferry_copy(ferry_mex_output_array(call, 1, in.dtype, in.shape, FERRY_AUTO), in, NULL));
    ferry_mex_check(
        ferry_fill(ferry_mex_output(call, 2, FERRY_I32, FERRY_SHAPE()), in.shape.rank, NULL));
}

FERRY_MEX(call) {
    const char *what = mxArrayToString(call->prhs[0]);
#define IS(name) (strcmp(what, name) == 0)
    if (IS("return") || IS("fail") || IS("raise") || IS("call") || IS("keep")) create_all(NULL);
    if (IS("fail")) ferry_mex_check(ferry_fail(FERRY_OUT_OF_RANGE, "100%s sure%n"));
    if (IS("raise")) mexErrMsgIdAndTxt("probe:own", "raised directly");
    if (IS("call")) {
        mxArray *function = mxDuplicateArray(call->prhs[1]);
        mexCallMATLAB(0, NULL, 1, &function, "feval");
        ferry_mex_check(ferry_fill(array, 1, NULL));
    }
    if (IS("keep")) {
        ferry_mex_keep(&array);
        ferry_mex_keep(&texture);
        ferry_mex_keep(&pipeline);
        mexAtExit(say_goodbye);
        ferry_mex_check(ferry_pipeline_pop(pipeline, NULL));
    }
    if (IS("keep input")) {
        ferry_view input = ferry_mex_input(call, 1, 0, 0);
        ferry_mex_keep(&input);
    }
    if (IS("zeroed")) call->plhs[0] = mxCreateLogicalScalar(!array.data && !pipeline);
    if (IS("alive")) report_alive(call);
    if (IS("jump")) jump_out_and_come_back(call);
    if (IS("echo")) echo(call);
    if (IS("write")) ferry_mex_check(ferry_fill(ferry_mex_input(call, 1, 0, 0), 9, NULL));
    if (IS("half")) ferry_mex_output(call, 0, FERRY_F16, FERRY_SHAPE(2));
    if (IS("shares"))
        call->plhs[0] =
            mxCreateLogicalScalar(ferry_mex_input(call, 1, 0, 0).data == mxGetData(call->prhs[1]));
    if (IS("on gpu"))
        call->plhs[0] = mxCreateLogicalScalar(ferry_mex_input(call, 1, 0, 0).place >= FERRY_GPU(0));
}

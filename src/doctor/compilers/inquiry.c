#include "doctor/compilers/inquiry.h"

#include "doctor/compilers/toolkit.h"
#include "doctor/install.h"

struct release inquiry_torch_release(const struct build_inquiry *inquiry)
{
    return inquiry->build->by_python ? inquiry->snapshot->python.torch_cuda : (struct release){0};
}

void inquiry_offer_toolkit(const struct build_inquiry *inquiry, struct finding *finding,
                           const char *with)
{
    const struct toolkit *toolkit = inquiry->toolkit;
    struct release torch = inquiry_torch_release(inquiry);
    struct install_advice install = {toolkit ? toolkit->release : torch, with};

    if (toolkit && toolkit->ours)
        install = (struct install_advice){.with = with, .prefix = toolkit->root};
    else if (torch.major)
        install.with = with ? arena_printf(inquiry->arena, "torch-build,%s", with) : "torch-build";
    finding_offer_install(finding, install, torch.major ? REACH_SAME_MAJOR : REACH_ANY_RELEASE);
}

bool explain_broken_toolkit(const struct build_inquiry *inquiry)
{
    return inquiry->toolkit &&
           (!check_link(inquiry->snapshot, inquiry->report, inquiry->toolkit) ||
            !check_toolkit_files(inquiry->snapshot, inquiry->report, inquiry->toolkit));
}

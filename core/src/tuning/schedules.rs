//! Times the schedules of a launch that the cost model ranks highest.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use gridlane_codegen::compile::{self, Groups, Request};
use gridlane_codegen::gpu::Schedule;
use gridlane_ir::ir::Role;

use super::result::Tuning;
use super::search::{Search, size_class};
use super::table::Tunings;
use super::trial::Outputs;
use crate::Result;
use crate::runtime::commands::CommandList;
use crate::runtime::definition::LoweredKernel;
use crate::runtime::device::Context;

/// How many schedules are timed. They compile side by side.
const CANDIDATES: usize = 12;
const COMPILERS_CHOICE: &str = "the compiler's choice";

/// Has `launch` run once, by the best schedule. With none, it leaves the choice to the compiler.
pub(crate) fn tune_schedule(
    context: &'static Context,
    lowered: &LoweredKernel,
    request: &Request,
    launch: &mut dyn FnMut(Option<&Schedule>) -> Result<()>,
) -> Result<Tuning> {
    let groups = Groups::new(&lowered.header, &request.extent, context.info())?;
    let params = lowered.header.params.iter().zip(&request.words);
    let case = params.filter_map(|(param, &word)| match param.role {
        Role::Constant => Some(word),
        Role::Extent | Role::Stride => Some(size_class(word)),
        Role::Scalar => None,
    });
    let range = groups.range.iter().map(|&extent| size_class(extent));
    let case = (range.chain(case).collect::<Vec<_>>(), &groups.workgroup);
    let mut key = DefaultHasher::new();
    (lowered.summary()?.fingerprint, &case, groups.is_given).hash(&mut key);

    let tuning = Tunings::of(context).get_or(key.finish(), || {
        let ranked = compile::schedules(&lowered.source, context.info(), request)?;
        let mut schedules: Vec<Schedule> = ranked.into_iter().map(|(it, _)| it).collect();
        // The lanes decide the order of a reassociated sum, which must not depend on a timing.
        let lanes = schedules.first().map(|it| it.mapping.lanes);
        schedules.retain(|it| !lowered.header.reassociate || Some(it.mapping.lanes) == lanes);
        schedules.truncate(CANDIDATES);
        if schedules.len() <= 1 {
            return Ok(Tuning::untried(COMPILERS_CHOICE.to_owned()));
        }
        let mut labels: Vec<String> = schedules.iter().map(Schedule::to_string).collect();
        labels[0] = format!("{COMPILERS_CHOICE}: {}", labels[0]);
        let search = Search {
            context,
            case: format!("{case:?}"),
            labels,
            outputs: Outputs::Agree,
        };
        let tuning = search.run(&mut |index| {
            // A stored result needs only the first, which tells what the kernel is.
            if index == 1 {
                lowered.compile_each(context, request, &schedules);
            }
            CommandList::capture(context, || launch(Some(&schedules[index])))
        })?;
        let schedule = Some(Arc::new(schedules[tuning.best].clone()));
        Ok(Tuning { schedule, ..tuning })
    })?;
    launch(tuning.schedule.as_deref()).map(|()| tuning)
}

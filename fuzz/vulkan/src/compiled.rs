//! Keeping the last case's pipelines, so that running it on other inputs compiles nothing.

use super::objects::{Destructors, Objects};
use super::pipeline::{self, Pipeline};
use super::plan::Plan;
use super::{Device, Result};
use spvhunt_case::{Case, Pipeline as Work, Resource};
use std::rc::Rc;

pub(super) struct Compiled {
    key: Key,
    pipelines: Rc<[Pipeline]>,
    destructors: Destructors,
}

/// All that pipelines are made from: the case with zeros for its values, and its stand-ins.
#[derive(PartialEq)]
struct Key(Case, Vec<Option<Vec<u32>>>);

impl Key {
    fn new(case: &Case, plan: &Plan) -> Self {
        let mut case = case.clone();
        case.inputs.push_constants.fill(0);
        for resource in case.inputs.resources.values_mut() {
            match resource {
                Resource::Buffer(bytes) => bytes.fill(0),
                Resource::Image(image) | Resource::CombinedSampler(image, _) => {
                    image.texels.fill(0)
                }
                Resource::Sampler(_) => {}
            }
        }
        for work in &mut case.pipelines {
            if let Work::Graphics { attributes, .. } = work {
                attributes.values_mut().for_each(|bits| *bits = 0);
            }
        }
        let shaders = plan.pipelines.iter().flat_map(|pipeline| &pipeline.shaders);
        Self(case, shaders.map(|shader| shader.stand_in.clone()).collect())
    }
}

impl Device {
    pub(super) fn pipelines(&self, case: &Case, plan: &Plan) -> Result<Rc<[Pipeline]>> {
        let key = Key::new(case, plan);
        if let Some(compiled) = self.compiled.borrow().as_ref().filter(|last| last.key == key) {
            return Ok(compiled.pipelines.clone());
        }
        self.forget_pipelines();
        let objects = Objects::new(self);
        let pipelines: Rc<[_]> = pipeline::create_all(&objects, case, plan)?.into();
        let destructors = objects.into_destructors();
        self.compiled.replace(Some(Compiled { key, pipelines: pipelines.clone(), destructors }));
        Ok(pipelines)
    }

    /// Destroys the pipelines that [`Device::run`] keeps. The device must not be lost or hung.
    pub fn forget_pipelines(&self) {
        drop(self.compiled.take().map(|last| Objects::resume(self, last.destructors)));
    }
}

package recipe

import "slices"

// notRun names what CI does and the recipe does not. Each job is told of once, by its best leg.
func (s sources) notRun(checkJobs []ciJob, gates *gateSet) []NotRun {
	var found []NotRun
	told := map[string]bool{}
	runnable := slices.DeleteFunc(slices.Clone(s.jobs), func(j ciJob) bool { return j.Skip != "" })
	for i, j := range slices.Concat(checkJobs, runnable, s.jobs) {
		if told[j.from()] {
			continue
		}
		told[j.from()] = true
		hasGates := slices.ContainsFunc(gates.gates, func(gate Gate) bool { return gate.From == j.from() })
		found = append(found, j.omissions(i < len(checkJobs), hasGates)...)
	}
	var distinct []NotRun
	for _, entry := range append(found, gates.notRun...) {
		if !slices.Contains(distinct, entry) {
			distinct = append(distinct, entry)
		}
	}
	return distinct
}

// omissions names the job's steps that are left out, or the job itself if none of it runs.
func (j ciJob) omissions(inCheck, hasGates bool) []NotRun {
	if j.Skip != "" {
		return []NotRun{j.whole(j.Skip)}
	}
	found, tests := slices.Clone(j.notRun), j.tests()
	for _, service := range j.Services {
		found = append(found, j.leftOut("service "+service.Name, "only the runner can start a service"))
	}
	for _, p := range j.find(roleTest, roleBuild, roleUnknown) {
		name := j.steps[p.step].nameOf(p.position)
		switch {
		case j.at(p).role == roleTest && (!inCheck || !slices.Contains(tests, p)):
			found = append(found, j.leftOut(name, sameTests))
		case j.at(p).role == roleBuild && !inCheck && !hasGates && j.drawbacks() > 1:
			found = append(found, j.leftOut(name, "it builds for a special configuration"))
		case j.at(p).role == roleUnknown && !hasGates && (!inCheck || !p.before(tests[len(tests)-1])):
			found = append(found, j.leftOut(name, "it is not known to install, test or check anything"))
		}
	}
	switch {
	case inCheck || hasGates || len(found) == 0:
		return found
	case tests != nil:
		return []NotRun{j.whole("the check takes its tests from elsewhere")}
	}
	return []NotRun{j.whole(found[len(found)-1].Reason)}
}

package attention

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/wf/wf/core/internal/machine"
	"github.com/wf/wf/core/record"
)

const (
	// maxFailuresRead bounds the newest failures that one Find reads, whatever their deployment.
	maxFailuresRead = 200
	// maxOlderFailuresRead bounds the failures behind those that it reads of each deployment.
	maxOlderFailuresRead = 20
)

// recentFailures lists the latest failure of each group before any that is like it. So one
// deployment can't hide the failures of another, however often and in however many ways it fails.
func (s survey) recentFailures(ctx context.Context) ([]Item, error) {
	found := failures{survey: s, byDeployment: map[string][]Item{}, isReadWhole: map[string]bool{}}
	next, err := found.read(ctx, "", record.Page{Limit: maxFailuresRead})
	if err != nil {
		return nil, err
	}
	if next != "" {
		if err := found.readOlder(ctx, next); err != nil {
			return nil, err
		}
	}

	var groups []failureGroup
	for deployment, items := range found.byDeployment {
		mayHaveMore := next != "" && !found.isReadWhole[deployment]
		groups = append(groups, groupFailures(items, mayHaveMore)...)
	}
	slices.SortFunc(groups, func(a, b failureGroup) int {
		return cmp.Or(cmp.Compare(a.rank, b.rank), latestFirst(a.latest, b.latest))
	})
	var leading, repeats []Item
	for _, group := range groups {
		leading = append(leading, group.latest)
		repeats = append(repeats, group.earlier...)
	}
	slices.SortFunc(repeats, latestFirst)
	return append(leading, repeats...), nil
}

// failures gathers the recent failures that have not been rerun.
type failures struct {
	survey
	byDeployment map[string][]Item
	// isReadWhole has the deployments that readOlder has read to the end.
	isReadWhole map[string]bool
}

// read gathers a page of one deployment's failures, or of all if deployment is empty.
// It returns the cursor of the next page, if that may have recent ones too.
func (f failures) read(ctx context.Context, deployment string, page record.Page) (next string, err error) {
	runs, err := f.Store.Runs.List(ctx, record.RunFilter{Deployment: deployment, Status: record.Failed}, page)
	if err != nil {
		return "", err
	}
	isOld := func(run record.Run) bool { return time.Since(run.UpdatedAt) > recently }
	if len(runs) == page.Limit && !isOld(runs[len(runs)-1]) {
		next = runs[len(runs)-1].ID
	}
	items, err := f.itemsOfRuns(ctx, slices.DeleteFunc(runs, isOld))
	for _, item := range items {
		f.byDeployment[item.Deployment] = append(f.byDeployment[item.Deployment], item)
	}
	return next, err
}

// readOlder looks behind a flood of failures, one deployment at a time, until a report is full.
func (f failures) readOlder(ctx context.Context, after string) error {
	deployments, err := f.Store.Deployments.List(ctx, record.Page{Limit: maxListed})
	if err != nil {
		return err
	}
	for _, deployment := range deployments {
		if len(f.byDeployment) > maxItems {
			break
		}
		next, err := f.read(ctx, deployment.ID, record.Page{After: after, Limit: maxOlderFailuresRead})
		if err != nil {
			return err
		}
		f.isReadWhole[deployment.ID] = next == ""
	}
	return nil
}

// failureGroup has the failures of one deployment at one step, with one error code.
type failureGroup struct {
	latest  Item
	earlier []Item
	// rank counts the deployment's groups that have a later failure.
	rank int
}

// groupFailures takes the failures of one deployment.
func groupFailures(items []Item, mayHaveMore bool) []failureGroup {
	slices.SortFunc(items, latestFirst)
	var groups []failureGroup
	for _, item := range items {
		i := slices.IndexFunc(groups, func(group failureGroup) bool { return areAlike(group.latest, item) })
		if i < 0 {
			item.MoreAlike = mayHaveMore
			groups = append(groups, failureGroup{latest: item, rank: len(groups)})
			continue
		}
		group := &groups[i]
		item.Repeat = true
		item.ErrorCode = ""
		group.earlier = append(group.earlier, item)
		group.latest.Alike++
	}
	return groups
}

// areAlike ignores the messages, since these often quote a run's own data.
func areAlike(a, b Item) bool {
	return a.ErrorCode == b.ErrorCode && machine.StepOf(a.Step) == machine.StepOf(b.Step)
}

func latestFirst(a, b Item) int {
	return cmp.Or(cmp.Compare(b.At, a.At), cmp.Compare(b.ID, a.ID))
}

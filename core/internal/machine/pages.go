package machine

import (
	"maps"
	"slices"
	"strconv"

	"github.com/wf/wf/core/internal/check"
	"github.com/wf/wf/core/internal/journal"
	"github.com/wf/wf/core/internal/value"
	"github.com/wf/wf/core/internal/workflow"
)

// A step with "pages" makes no call itself. Each page is a part (parts.go), at <step>.page[n].

// pager is what the task of a step with "pages" has gathered.
type pager struct {
	// page is the latest page's task, and index its number.
	page  *task
	index int
	// arrived is that page's result, until the frame turns the page. It is nil while the page is under way.
	arrived *partEnd
	// inputs has the number of each page so far, by the hash of its input.
	inputs map[string]int

	// items are those of the pages that have been turned, and itemBytes is their size.
	items     []any
	itemBytes int
}

func (t *task) beginPages() *journal.Failure {
	t.pager = &pager{inputs: map[string]int{}, items: []any{}}
	t.useParts()
	return t.beginPage(t.input)
}

// beginPage makes the task wait for the next page.
func (t *task) beginPage(input any) *journal.Failure {
	m := t.machine()
	p := t.pager
	index := len(p.inputs)
	if index == t.step.Pages.Max {
		return journal.Failuref(journal.CodeTooManyPages,
			`"pages.while" still holds after "pages.max" (%d) pages; raise that, or ask for larger pages`, index)
	}
	hash := hashOf(input)
	if earlier, isRepeat := p.inputs[hash]; isRepeat {
		return journal.Failuref(journal.CodePageRepeated,
			`page[%d] would have the same input as page[%d], so the pages would never end; `+
				`check "pages.next", and that "pages.while" is false for an empty cursor: %s`,
			index, earlier, preview(input, 200))
	}
	if failure := m.limits.CheckSize(input, "the input of the next page"); failure != nil {
		return failure
	}
	p.inputs[hash] = index
	p.index = index
	p.page = t.addPart(t.step, ".page["+strconv.Itoa(index)+"]", input)
	if p.page.enterPart() {
		p.page.begin()
	}
	return nil
}

// pageEnded ends the step if its page has failed, and otherwise leaves the page to turnPage.
func pageEnded(t, page *task, end partEnd) {
	if end.failure != nil {
		t.fail(end.outcome, atPart(end.failure, page))
		return
	}
	t.pager.arrived = &end
	t.goOnSoon()
}

// turnPage takes the items of the page that has arrived. Then it begins the next page, or ends the step.
func (t *task) turnPage() *journal.Failure {
	p := t.pager
	arrived := p.arrived
	p.arrived = nil
	variables := locals{workflow.PageVariable: arrived.output, workflow.PageIndexVariable: int64(p.index)}
	if failure := t.takeItems(variables); failure != nil {
		return failure
	}
	hasMore, failure := t.frame.evalConditionWith(t.step.Pages.While, "pages.while", variables)
	if failure != nil {
		return failure
	}
	if !hasMore {
		t.succeed(arrived.outcome, slices.Clip(p.items), nil)
		return nil
	}
	if t.frame.stopping {
		return stopped
	}
	input, failure := t.nextInput(variables)
	if failure != nil {
		return failure
	}
	return t.beginPage(input)
}

// takeItems counts null as no items, since that is how many APIs write an empty list.
func (t *task) takeItems(variables locals) *journal.Failure {
	p := t.pager
	v, failure := t.frame.evalWith(t.step.Pages.Items, variables)
	if failure != nil || v == nil {
		return failure
	}
	items, isList := v.([]any)
	if !isList {
		return journal.Failuref(journal.CodeExpression, `"pages.items" must give a list, not %s`, preview(v, 60))
	}
	p.itemBytes += sizeOf(items)
	if limits := t.machine().limits; p.itemBytes > limits.ValueBytes {
		failure := limits.tooManyBytes("the output of " + t.step.ID)
		failure.Message += `; keep fewer fields in "pages.items", with .map(…)`
		return failure
	}
	p.items = append(p.items, items...)
	return nil
}

// nextInput merges "pages.next" into the latest page's input.
func (t *task) nextInput(variables locals) (any, *journal.Failure) {
	v, failure := t.frame.evalWith(t.step.Pages.Next, variables)
	if failure != nil {
		return nil, failure
	}
	patch, isObject := v.(map[string]any)
	if !isObject {
		return nil, journal.Failuref(journal.CodeExpression, `"pages.next" must give an object, not %s`, preview(v, 60))
	}
	page := t.pager.page
	input := value.MergePatch(page.input, patch)
	link := patch[workflow.LinkField]
	if link == nil || !page.call.Pinned.IsHTTP() {
		return input, nil
	}
	if _, isText := link.(string); !isText {
		return nil, journal.Failuref(journal.CodeExpression, `"pages.next.url" must give a string, not %s`, preview(link, 60))
	}
	for _, field := range workflow.ReplacedByLink {
		delete(input, field)
	}
	return input, nil
}

// withoutLink returns a page's input as the contract's schema should see it. An API operation declares no "url",
// and may require the fields that a link has replaced. So the first page's values stand in for the link.
// If the first page has a "url" itself, that stays, and is refused.
func (c *Call) withoutLink(contract *check.Contract) any {
	input, _ := c.Input.(map[string]any)
	step := c.task.owner
	hasLink := contract.IsHTTP() && input[workflow.LinkField] != nil
	if !hasLink || contract.Input.Type.Props[workflow.LinkField] != nil {
		return c.Input
	}
	first, _ := step.input.(map[string]any)
	input = maps.Clone(input)
	delete(input, workflow.LinkField)
	for _, field := range append([]string{workflow.LinkField}, workflow.ReplacedByLink...) {
		if v, isGiven := first[field]; isGiven {
			input[field] = v
		}
	}
	return input
}

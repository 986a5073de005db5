package store

import (
	"database/sql"
	"slices"
	"strings"
	"sync/atomic"
)

// featureSeparator joins feature names in the needs columns. No name contains it.
const featureSeparator = ","

// featureFilter remembers which features this process has, so that the store
// can leave the other runs to newer processes. It is safe for concurrent use.
type featureFilter struct {
	// supported is nil until Support is called, and nothing is filtered until then.
	supported atomic.Pointer[supportedFeatures]
}

type supportedFeatures struct {
	names []string
	// joined is the names as a statement's parameter. It is a string even if there are none.
	joined any
}

func (f *featureFilter) Support(names []string) {
	f.supported.Store(&supportedFeatures{
		names:  slices.Clone(names),
		joined: strings.Join(names, featureSeparator),
	})
}

// parameter returns the value of $1 in a query that uses the dialect's RunIsSupported.
func (f *featureFilter) parameter() any {
	supported := f.supported.Load()
	if supported == nil {
		return nil
	}
	return supported.joined
}

// missing returns those of needs that this process lacks.
func (f *featureFilter) missing(needs []string) []string {
	supported := f.supported.Load()
	if supported == nil {
		return nil
	}
	var missing []string
	for _, name := range needs {
		if !slices.Contains(supported.names, name) {
			missing = append(missing, name)
		}
	}
	return missing
}

// needsValue returns the value of a needs column, which is NULL for no features.
func needsValue(needs []string) any {
	if len(needs) == 0 {
		return nil
	}
	return strings.Join(needs, featureSeparator)
}

// needsCache remembers the last needsValue. Nearly all runs need the same
// features, so with it a commit allocates nothing for them.
type needsCache struct {
	needs []string
	value any
}

func (c *needsCache) valueOf(needs []string) any {
	if !slices.Equal(needs, c.needs) {
		c.needs = slices.Clone(needs)
		c.value = needsValue(needs)
	}
	return c.value
}

// needsColumn scans a needs column.
type needsColumn struct{ into *[]string }

func (c needsColumn) Scan(value any) error {
	var text sql.NullString
	if err := text.Scan(value); err != nil {
		return err
	}
	*c.into = nil
	if text.String != "" {
		*c.into = strings.Split(text.String, featureSeparator)
	}
	return nil
}

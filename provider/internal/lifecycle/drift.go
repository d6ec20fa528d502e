package lifecycle

import (
	"maps"

	"github.com/drover/drover/internal/operatormodel"
	"github.com/drover/drover/internal/specfield"
	"github.com/drover/drover/pkg/eksconfig"
	"github.com/drover/drover/provider/internal/model"
)

// keepDriftedValues keeps the live value of each field that the plan did not change and that has
// drifted since. ignore_changes may name the field; otherwise the next plan shows the drift.
func (c *ApplyRequest) keepDriftedValues(req *eksconfig.Request) {
	if c.Prior.State.ID.IsUnset() || req.Live == nil {
		return
	}
	current := copyBaseline(req.Live)
	configured, liveValues := indexValues(&req.Config), indexValues(&current)
	planned, prior := indexValues(&c.Planned.Cluster), indexValues(&c.Prior.State.Cluster)
	maps.DeleteFunc(prior, func(key fieldKey, _ specfield.Attribute) bool {
		return configured[key] == nil || configured[key].IsUnset() || liveValues[key] == nil
	})
	undrifted, reverted := selectEqualOrIncomparable(prior, req.Live), c.findRevertedSizes(req.Live)
	for key, old := range prior {
		drifted := undrifted[key] == nil || old.IsUnset() && liveValues[key].IsKnown()
		entries, isMap := configured[key].(*stringMap)
		switch unchanged := specfield.IsIdentical(planned[key], old); {
		case key.field == "desired_size":
			// Rancher refreshes every five minutes, so its value may predate an autoscaler's change.
			if unchanged && !reverted[key.group] {
				configured[key].SetUnset()
			}
		case drifted && isMap:
			*entries = eksconfig.Known(mergeMapEdits(getEntries(liveValues[key]), getEntries(old), getEntries(planned[key])))
		case drifted && unchanged:
			specfield.Assign(configured[key], liveValues[key])
		}
	}
}

// findRevertedSizes returns the groups whose configured desired_size reverts one that Rancher still requests.
func (c *ApplyRequest) findRevertedSizes(live *eksconfig.Live) map[string]bool {
	written, config := model.IndexGroups(&c.RawConfig.Cluster), model.IndexGroups(&c.EffectiveConfig.Cluster)
	reverted := map[string]bool{}
	for name, requested := range model.IndexGroups(&live.Requested) {
		pending := requested.DesiredSize.IsKnown() && requested.DesiredSize != live.Groups[name].Current.DesiredSize
		reverted[name] = pending && written[name] != nil && config[name] != nil && written[name].DesiredSize == config[name].DesiredSize
	}
	return reverted
}

type stringMap = eksconfig.Value[map[string]string]

func getEntries(value specfield.Attribute) map[string]string {
	return value.(*stringMap).OrZero()
}

// mergeMapEdits returns the live entries with the differences between prior and planned applied.
func mergeMapEdits(live, prior, planned map[string]string) map[string]string {
	edited := map[string]string{}
	for key, value := range live {
		_, inPrior := prior[key]
		if _, inPlan := planned[key]; inPlan || !inPrior && !operatormodel.IsReservedTag(key) {
			edited[key] = value
		}
	}
	for key, value := range planned {
		if old, inPrior := prior[key]; !inPrior || old != value {
			edited[key] = value
		}
	}
	return edited
}

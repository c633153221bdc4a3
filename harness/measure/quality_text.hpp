#pragma once

#include <string_view>

namespace torchgauge {

/// What a quantised model's quality is measured on. A change to it moves every history of
/// `kl_divergence` and `top1_agreement`.
inline constexpr std::string_view kQualityText =
    R"(The ferry left the harbour a little after six, while the town was still dark. Most of the
passengers were going to work on the island, and they slept in their seats with their coats over
their knees. A woman near the window was marking school essays. Every few minutes she looked up,
wiped the glass with her sleeve, and tried to see whether the fog had lifted. It had not. When the
engine slowed, the man beside her woke and asked if they had arrived.

"Not yet," she said. "I think we are waiting for another boat to pass."

"That happens every Tuesday," he said, and went back to sleep.

Fog forms when air cools until it can no longer hold all of its water as vapour. Over the sea this
often happens in spring, when warm air from the land drifts across water that is still cold from the
winter. The vapour condenses on tiny particles of salt, and the droplets are so light that they stay
in the air for hours. Sunlight or a strong wind will usually clear them by noon.

The island had about 4,200 inhabitants in 1950, but fewer than half as many by the end of the
century. Fishing had declined, and young people moved to the cities to study and did not come back.
The council therefore decided to lower the fare, repair the school and offer empty houses to families
who agreed to stay for at least five years. Critics argued that the money would be better spent on
a bridge.

To make a simple fish soup, chop one onion and two carrots, and cook them gently in butter until they
are soft. Add a litre of stock and three potatoes, cut into cubes. After fifteen minutes, add the
fish and a cup of cream. Do not let the soup boil again, or the fish will fall apart. Season it with
salt, pepper and dill, and serve it with bread.

If a boat travels 18 kilometres in 45 minutes, its average speed is 24 kilometres an hour, because 45
minutes is three quarters of an hour. The following function does the same sum for a list of trips,
and leaves out any trip that has no recorded time.

def average_speed(trips):
    timed = [trip for trip in trips if trip.minutes > 0]
    if not timed:
        return None
    distance = sum(trip.kilometres for trip in timed)
    hours = sum(trip.minutes for trip in timed) / 60
    return distance / hours

Tickets may be changed free of charge up to one day before departure. If a crossing is cancelled
because of the weather, passengers can choose between a full refund and a seat on the next boat.
Children under the age of twelve must travel with an adult, and dogs must be kept on a lead at all
times.)";

}  // namespace torchgauge
